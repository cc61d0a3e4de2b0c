#include "fieldloom/clients/rig/inputs/loudspeaker_line.hpp"

#include <algorithm>
#include <cmath>

namespace fieldloom::clients::rig {
namespace {

constexpr std::size_t piece_frames = 256;

}  // namespace

// Calls and sweeps lie below every device's Nyquist rate, so one filter serves all.
LoudspeakerLine::LoudspeakerLine(room::LoudspeakerFeed feed, std::size_t index, int sample_rate)
    : feed_(std::move(feed)),
      index_(index),
      sample_rate_(sample_rate),
      resampler_(64, 1),
      held_(piece_frames * sample_rate / room::lowest_sample_rate + 4 * resampler_.reach()) {}

void LoudspeakerLine::play(const sound::Cycle& cycle, std::span<float> out) {
    std::ranges::fill(out, 0.0F);
    if (cycle.sample_rate < room::lowest_sample_rate) return;
    const double step = static_cast<double>(sample_rate_) / cycle.sample_rate;
    const double since_origin = step * static_cast<double>(cycle.count.frame);
    if (!is_running_ || epoch_ != cycle.count.epoch) {
        origin_ = zero_s_ ? std::llround((cycle.time_s - *zero_s_) * sample_rate_ - since_origin) : 0;
        epoch_ = cycle.count.epoch;
        is_running_ = true;
    }
    const double position = static_cast<double>(origin_) + since_origin;
    zero_s_ = cycle.time_s - position / sample_rate_;
    if (cycle.sample_rate == sample_rate_) return feed_(index_, origin_ + cycle.count.frame, cycle.time_s, out);
    for (std::size_t at = 0; at < out.size(); at += piece_frames) {
        resample(position + step * at, step, *zero_s_, out.subspan(at, std::min(piece_frames, out.size() - at)));
    }
}

void LoudspeakerLine::resample(double position, double step, double zero_s, std::span<float> out) {
    const auto from = static_cast<std::int64_t>(std::floor(position)) - resampler_.reach();
    const auto to = static_cast<std::int64_t>(position + step * out.size()) + resampler_.reach() + 1;
    if (from >= held_from_ && from < held_to_) {
        std::shift_left(held_.begin(), held_.begin() + (held_to_ - held_from_), from - held_from_);
    } else {
        held_to_ = from;
    }
    held_from_ = from;
    if (to > held_to_) {
        feed_(index_, held_to_, zero_s + static_cast<double>(held_to_) / sample_rate_,
              std::span(held_).subspan(held_to_ - from, to - held_to_));
        held_to_ = to;
    }
    resampler_.read(held_, position - static_cast<double>(from), step, out);
}

}  // namespace fieldloom::clients::rig
