#pragma once

#include <future>

#include "fieldloom/optics/schedule/memory.hpp"

namespace fieldloom::optics::schedule {

/// Keeps a Memory on another thread, for a view that must never wait. One thread calls.
class LiveProber {
public:
    /// Returns at once. If no probing is under way, it starts some for this frame. Gives the seeds of the probing that
    /// has ended since the last call, if it was for a picture of this size. `world` is told apart by its address.
    std::optional<std::vector<Seed>> poll(const std::shared_ptr<const World>& world, const Sight& sight);

private:
    Memory memory_;
    std::shared_ptr<const World> world_;
    Sight sight_;
    bool is_settled_ = false;  ///< Another look at the same frame would find nothing new.
    std::future<Seeding> running_;
};

}  // namespace fieldloom::optics::schedule
