#include "fieldloom/room/live/follower.hpp"

#include <algorithm>
#include <cmath>

#include "fieldloom/room/live/output.hpp"
#include "fieldloom/room/live/rig.hpp"

namespace fieldloom::room {
namespace {

constexpr double longest_glide_s = 1e-3;
constexpr double glide_time_s = 0.1;
constexpr double steepest_glide = 1e-3;  // 1.7 cents of pitch.
constexpr double rounding_frames = 1e-5;
constexpr double most_drift_ppm = 5e4;  // Whatever a fit says, the scratch rows are long enough.

}  // namespace

double resampler_step(int source_rate, int room_rate) {
    return std::max(1.0, std::ceil(16.0 * source_rate / room_rate) / 16);
}

Follower::Follower(int channels, int room_rate)
    : channels_(channels),
      room_rate_(room_rate),
      input_(static_cast<std::size_t>(2 * resampler_step(highest_sample_rate, room_rate)) *
             (block_frames + aligner_zero_crossings)),
      row_(block_frames),
      fading_row_(block_frames) {}

Reading Follower::follow(const Passage& passage, double room_s) {
    const double wanted = passage.position_at(room_s);
    const double speed = 1 + std::clamp(passage.fit.drift_ppm, -most_drift_ppm, most_drift_ppm) * 1e-6;
    Reading reading{wanted, speed * passage.sample_rate / room_rate_};
    const double behind = wanted - position_.value_or(wanted);
    if (std::abs(behind) > longest_glide_s * passage.sample_rate) {
        reading.faded_from = position_;
    } else if (std::abs(behind) > rounding_frames) {
        reading.position -= behind;
        reading.step *= 1 + std::clamp(behind / passage.sample_rate / glide_time_s, -steepest_glide, steepest_glide);
    }
    position_ = reading.position + block_frames * reading.step;
    return reading;
}

void Follower::resample(const SoundRing& ring, const Passage& passage, const audio::Resampler& resampler, int channel,
                        const Reading& reading, std::span<float> out) {
    const std::int64_t nearest = std::llround(reading.position);
    const std::int64_t first = nearest - resampler.reach() - 1;
    const std::int64_t end = std::llround(reading.position + block_frames * reading.step) + resampler.reach() + 2;
    const auto input = std::span(input_).first(end - first);
    const std::int64_t from = std::clamp(std::max(passage.first, ring.first()), first, end);
    const std::int64_t to = std::clamp(std::min(passage.end, ring.end()), from, end);
    if (to - from < end - first) std::ranges::fill(input, 0.0F);
    ring.read(channel, from, input.subspan(from - first, to - from));
    if (reading.step == 1 && std::abs(reading.position - static_cast<double>(nearest)) < rounding_frames) {
        std::copy_n(&input[nearest - first], out.size(), out.begin());
    } else {
        resampler.read(input, reading.position - static_cast<double>(first), reading.step, out);
    }
}

void Follower::read(const SoundRing& ring, const Passage& passage, const audio::Resampler& resampler,
                    const Reading& reading, std::span<float> interleaved) {
    for (int channel = 0; channel < channels_; ++channel) {
        resample(ring, passage, resampler, channel, reading, row_);
        if (reading.faded_from) {
            resample(ring, passage, resampler, channel, {*reading.faded_from, reading.step}, fading_row_);
            for (int frame = 0; frame < block_frames; ++frame) {
                const float share = (static_cast<float>(frame) + 0.5F) / block_frames;
                row_[frame] = std::lerp(fading_row_[frame], row_[frame], share * share * (3 - 2 * share));
            }
        }
        for (int frame = 0; frame < block_frames; ++frame) interleaved[frame * channels_ + channel] = row_[frame];
    }
}

}  // namespace fieldloom::room
