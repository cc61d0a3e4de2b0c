#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "fieldloom/room/live/output.hpp"
#include "fieldloom/room/live/queue.hpp"

namespace fieldloom::room {

/// Brings finished sound off the audio thread, to one other thread that may allocate and wait.
class Tap : public Output {
public:
    /// It carries the tracks that are `wanted`, and holds up to `frames` of each.
    Tap(std::function<bool(const Track&)> wanted, std::int64_t frames);
    ~Tap() override;

    void add_track(const Track& track) override;
    void take(const FinishedBlock& block) noexcept override;

    /// The oldest block, which lasts until the next call; null if there is none. Tracks that are not wanted have no
    /// samples. A reader that falls too far behind finds a jump in `first_frame`.
    const FinishedBlock* next();
    /// Of any track of a block that next() gave.
    const Track& track(std::size_t index) const;

private:
    struct Lane;
    struct Header {
        std::int64_t first_frame = 0;
        double due_s = 0;
        std::size_t tracks = 0;
        std::array<bool, most_tracks> present{};
    };

    std::function<bool(const Track&)> wanted_;
    std::size_t blocks_;
    Queue<Header> headers_;
    std::array<std::unique_ptr<Lane>, most_tracks> lanes_;
    std::array<TrackSound, most_tracks> sounds_;
    FinishedBlock block_;
};

}  // namespace fieldloom::room
