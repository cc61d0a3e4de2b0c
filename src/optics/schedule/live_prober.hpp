#pragma once

#include <future>

#include "fieldloom/optics/look/live.hpp"
#include "fieldloom/optics/schedule/memory.hpp"

namespace fieldloom::optics::schedule {

/// Keeps a Memory on another thread, for a view that must never wait. One thread calls.
class LiveProber {
public:
    /// Returns at once. If no probing is under way, it starts some for this camera. If some has ended since the last
    /// call, it gives the riskiest seeds, in the world's axes. A world is told from another by its address.
    std::optional<std::vector<LiveSeed>> poll(const std::shared_ptr<const World>& world, const Camera& camera);

private:
    std::vector<LiveSeed> probe(bool is_new_world);

    Memory memory_;
    std::shared_ptr<const World> world_;
    Camera camera_;
    std::future<std::vector<LiveSeed>> running_;  ///< Last, since its end waits for the thread that uses the rest.
};

}  // namespace fieldloom::optics::schedule
