#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "fieldloom/audio/live/clock_fit.hpp"
#include "fieldloom/audio/resampler.hpp"
#include "fieldloom/room/live/sound_ring.hpp"

namespace fieldloom::room {

/// A part of a ring that one clock fit puts on the timeline.
struct Passage {
    std::int64_t first = 0;  ///< Frames of the ring.
    std::int64_t end = std::numeric_limits<std::int64_t>::max();
    std::int64_t shift = 0;  ///< A frame of the ring, less the device's count.
    int sample_rate = 48000;
    audio::ClockFit fit;
    double origin_s = 0;  ///< Source seconds, less device time.

    double position_at(double room_s) const {
        return fit.device_time_s(room_s) * sample_rate + static_cast<double>(shift);
    }
    double device_time_s(double position) const { return (position - static_cast<double>(shift)) / sample_rate; }
};

/// Where in a ring a block is read.
struct Reading {
    double position = 0;
    double step = 1;
    /// Where it would have been read, if the fit has moved too far to glide there.
    std::optional<double> faded_from;
};

/// The live aligner. It glides after a clock fit that moves a little, and fades across to one that jumps, so that
/// neither clicks. Where the fit lands on whole samples, as the reference's does, they pass unchanged.
class Follower {
public:
    Follower(int channels, int room_rate);

    /// Plans the block that begins at that room time.
    Reading follow(const Passage& passage, double room_s);
    /// Nothing is sounding, so the next block may begin anywhere.
    void let_go() { position_.reset(); }

    /// Fills one block. It does not allocate.
    void read(const SoundRing& ring, const Passage& passage, const audio::Resampler& resampler, const Reading& reading,
              std::span<float> interleaved);

private:
    void resample(const SoundRing& ring, const Passage& passage, const audio::Resampler& resampler, int channel,
                  const Reading& reading, std::span<float> out);

    int channels_;
    int room_rate_;
    std::optional<double> position_;
    std::vector<float> input_;
    std::vector<float> row_;
    std::vector<float> fading_row_;
};

/// Resamplers come in steps of this, so that any rate has one among few.
double resampler_step(int source_rate, int room_rate);
constexpr int aligner_zero_crossings = 64;

}  // namespace fieldloom::room
