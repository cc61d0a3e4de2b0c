#include "fieldloom/clients/rig/inputs/track_ring.hpp"

#include <algorithm>
#include <cmath>

namespace fieldloom::clients::rig {
namespace {

constexpr std::int64_t ring_frames = 65536;
constexpr std::size_t piece_frames = 256;
constexpr double largest_step = 13;  // The rig's highest rate over PipeWire's lowest.
/// The room's thread may be this late with a block.
constexpr double slack_s = 0.006;
/// The playhead closes its distance from where it should be in about this time, unless that is too far to go unheard.
constexpr double settling_s = 4;
constexpr double furthest_s = 0.004;
constexpr double furthest_lead_frames = 128;  // Above what PipeWire's resampler holds.

}  // namespace

void Playhead::pass(const room::FinishedBlock& block) noexcept {
    zero_s_.store(block.due_s - static_cast<double>(block.first_frame) / sample_rate_, std::memory_order_relaxed);
}

Playhead::Stretch Playhead::stretch_of(const sound::DriverClock& cycle) noexcept {
    if (cycle.driver == cycle_.driver && cycle.position == cycle_.position && cycle_.frames > 0) return stretch_;
    const double cycle_s = static_cast<double>(cycle.frames) / cycle.sample_rate;
    const double wanted = (cycle.time_s - cycle_s - slack_s - zero_s_.load(std::memory_order_relaxed)) * sample_rate_;
    stretch_.from += stretch_.step * cycle_.frames;
    if (std::abs(wanted - stretch_.from) > furthest_s * sample_rate_) stretch_.from = wanted;
    stretch_.step = std::min((sample_rate_ + (wanted - stretch_.from) / settling_s) / cycle.sample_rate, largest_step);
    cycle_ = cycle;
    return stretch_;
}

TrackRing::TrackRing(int channels, const audio::Resampler& resampler)
    : channels_(channels),
      resampler_(resampler),
      ring_(ring_frames * channels),
      in_(static_cast<std::size_t>(largest_step * piece_frames) + 2 * resampler.reach() + 2),
      out_(piece_frames) {}

void TrackRing::write(std::int64_t first_frame, std::span<const float> interleaved) noexcept {
    const std::int64_t frames = interleaved.size() / channels_;
    for (std::size_t channel = 0; channel < channels_; ++channel) {
        for (std::int64_t at = 0; at < frames; ++at) {
            ring_[channel * ring_frames + ((first_frame + at) & (ring_frames - 1))].store(
                interleaved[at * channels_ + channel], std::memory_order_relaxed);
        }
    }
    written_.store(first_frame + frames, std::memory_order_release);
}

void TrackRing::read_on(Playhead::Stretch stretch, double cycle_frames, std::span<float> interleaved) noexcept {
    const double from = std::abs(read_to_ - stretch.from) < furthest_lead_frames ? read_to_ : stretch.from;
    read({from, std::min(stretch.step * cycle_frames, largest_step)}, interleaved);
}

void TrackRing::read(Playhead::Stretch stretch, std::span<float> interleaved) noexcept {
    const std::int64_t written = written_.load(std::memory_order_acquire);
    const std::int64_t oldest = std::max<std::int64_t>(0, written - ring_frames / 2);
    const std::size_t frames = interleaved.size() / channels_;
    read_to_ = stretch.from + stretch.step * frames;
    for (std::size_t done = 0; done < frames; done += piece_frames) {
        const std::span out = std::span(out_).first(std::min(piece_frames, frames - done));
        const double position = stretch.from + stretch.step * done;
        const auto first = static_cast<std::int64_t>(std::floor(position)) - resampler_.reach();
        const auto count = static_cast<std::int64_t>(stretch.step * out.size()) + 2 * resampler_.reach() + 2;
        for (std::size_t channel = 0; channel < channels_; ++channel) {
            for (std::int64_t frame = first; frame < first + count; ++frame) {
                const auto& sample = ring_[channel * ring_frames + (frame & (ring_frames - 1))];
                in_[frame - first] = frame >= oldest && frame < written ? sample.load(std::memory_order_relaxed) : 0;
            }
            resampler_.read(in_, position - static_cast<double>(first), stretch.step, out);
            for (std::size_t at = 0; at < out.size(); ++at) interleaved[(done + at) * channels_ + channel] = out[at];
        }
    }
}

}  // namespace fieldloom::clients::rig
