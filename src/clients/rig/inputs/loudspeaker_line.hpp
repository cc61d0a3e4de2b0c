#pragma once

#include <vector>

#include "fieldloom/audio/resampler.hpp"
#include "fieldloom/room/live/intake.hpp"
#include "fieldloom/sound/stream.hpp"

namespace fieldloom::clients::rig {

/// Plays a feed at the rig's rate on a device at whatever rate it has. The count that the feed sees follows the
/// device's clock, and runs on by the host's over a stretch that the device did not count.
class LoudspeakerLine {
public:
    LoudspeakerLine(room::LoudspeakerFeed feed, std::size_t index, int sample_rate);

    /// Call between two streams, each of which counts from 0.
    void restart() { is_running_ = false; }
    /// On the real-time thread.
    void play(const sound::Cycle& cycle, std::span<float> out);

private:
    void resample(double position, double step, double zero_s, std::span<float> out);

    room::LoudspeakerFeed feed_;
    std::size_t index_;
    int sample_rate_;
    audio::Resampler resampler_;
    bool is_running_ = false;
    std::uint32_t epoch_ = 0;
    std::int64_t origin_ = 0;       ///< Our count at the epoch's frame 0.
    std::optional<double> zero_s_;  ///< The host time of our frame 0, as lately seen.
    std::vector<float> held_;
    std::int64_t held_from_ = 0;
    std::int64_t held_to_ = 0;
};

}  // namespace fieldloom::clients::rig
