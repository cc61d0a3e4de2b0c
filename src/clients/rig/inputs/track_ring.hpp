#pragma once

#include <atomic>
#include <vector>

#include "fieldloom/audio/resampler.hpp"
#include "fieldloom/room/live/output.hpp"
#include "fieldloom/sound/cycle_counter.hpp"

namespace fieldloom::clients::rig {

/// Where a listener on another clock stands in the room's finished sound, in the room's frames.
class Playhead {
public:
    struct Stretch {
        double from = 0;
        double step = 1;
    };

    explicit Playhead(int sample_rate) : sample_rate_(sample_rate) {}

    /// On the room's audio thread, for each block.
    void pass(const room::FinishedBlock& block) noexcept;
    /// On the listener's thread. It is the same for every call within a cycle, which keeps tracks together.
    Stretch stretch_of(const sound::DriverClock& cycle) noexcept;

private:
    int sample_rate_;
    std::atomic<double> zero_s_ = 0;  ///< When room frame 0 was due, going by the latest block.
    sound::DriverClock cycle_;
    Stretch stretch_;
};

/// The last second of one track, which one thread writes and one other reads between its samples. Neither waits.
class TrackRing {
public:
    TrackRing(int channels, const audio::Resampler& resampler);

    void write(std::int64_t first_frame, std::span<const float> interleaved) noexcept;
    /// What has not come yet, or is gone, is silent.
    void read(Playhead::Stretch stretch, std::span<float> interleaved) noexcept;
    /// For a listener that takes one frame for every `cycle_frames` of the cycle's. Its reads do not end where the
    /// cycles do, so each goes on from the last unless the playhead has jumped.
    void read_on(Playhead::Stretch stretch, double cycle_frames, std::span<float> interleaved) noexcept;

private:
    std::size_t channels_;
    const audio::Resampler& resampler_;
    std::vector<std::atomic<float>> ring_;
    std::atomic<std::int64_t> written_ = 0;
    double read_to_ = 0;
    std::vector<float> in_;
    std::vector<float> out_;
};

}  // namespace fieldloom::clients::rig
