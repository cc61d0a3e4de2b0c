#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "fieldloom/bus/layout.hpp"
#include "fieldloom/core/descriptor.hpp"

namespace fieldloom::bus {

/// The producer's record of one consumer.
struct Peer {
    core::Descriptor socket{-1};  ///< Empty once it has left.
    pid_t process = 0;
    Request request;
    std::shared_ptr<const Seat> seat;              ///< Null until it has asked.
    std::array<std::uint64_t, most_slots> told{};  ///< The serial of each slot's memory that it was sent.
    std::uint64_t held_frame = 0;
    double held_since_s = 0;
    bool is_revoked = false;  ///< Its hold on that frame.
    std::uint64_t revocations = 0;
};

/// The memory of a slot.
struct Canvas {
    core::Descriptor descriptor{-1};
    std::uint64_t bytes = 0;
    std::shared_ptr<void> surface;  ///< Whatever its maker paints on.
};

/// The producer's side of one ring. It never reads back what it wrote to shared memory. One thread at a time.
class PictureRing {
public:
    using Watchers = std::span<Peer* const>;

    explicit PictureRing(SharedRing& shared) : shared_(shared) {}

    /// Fits the ring to its watchers and takes the oldest slot that none of them holds. Nothing if there are none.
    std::optional<std::size_t> take(Watchers watchers, double time_s);
    /// Null unless the slot has memory of that size.
    void* surface(std::size_t slot, Size size) const;
    void furnish(std::size_t slot, Size size, Canvas canvas);
    /// Once the picture is complete: tells the watchers of new memory, and advances the producer's fence.
    void commit(std::size_t slot, Watchers watchers, double due_s, double offered_s);

    std::size_t depth() const { return depth_; }
    std::uint64_t produced() const { return produced_; }
    Size size() const { return size_; }

private:
    struct Slot {
        Canvas canvas;
        SlotMessage message;
        std::uint64_t frame = 0;
    };

    void revoke_old_holds(Watchers watchers, double time_s);
    bool try_to_empty(std::size_t slot, Watchers watchers);

    SharedRing& shared_;
    std::array<Slot, most_slots> slots_;
    std::size_t depth_ = 0;
    std::uint64_t produced_ = 0;
    std::uint64_t serials_ = 0;
    Size size_;
};

}  // namespace fieldloom::bus
