#include "fieldloom/obs-plugin/playhead.hpp"

#include <algorithm>
#include <cmath>

namespace fieldloom::obs {
namespace {

constexpr double longest_slip_s = 0.003;
constexpr double response_s = 1;
constexpr double most_step_error = bus::most_pace_error + longest_slip_s / response_s;
constexpr std::ptrdiff_t fade_frames = 128;

/// How much of a sound's channel goes to one of the consumer's.
float gain_of(std::uint32_t channel, std::uint32_t channels, std::size_t output, std::size_t outputs) {
    if (channels == 1) return output < 2 ? 1 : 0;
    if (outputs >= channels) return output == channel ? 1 : 0;
    if (channels == 2) return 0.5F;
    // Cardioids to the left and to the right, from W and Y.
    if (output > 1 || channel > 1 || (channel == 1 && outputs == 1)) return 0;
    return channel == 1 && output == 1 ? -0.5F : 0.5F;
}

template <class Iterator>
void fade_from(Iterator quiet, Iterator limit) {
    const std::ptrdiff_t count = std::min(fade_frames, limit - quiet);
    for (std::ptrdiff_t i = 0; i < count; ++i) quiet[i] *= static_cast<float>(i) / static_cast<float>(count);
}

}  // namespace

Stretch Playhead::advance(const bus::ClockLine& clock, double start_s, std::size_t frames) {
    const double wanted = clock.room_at(start_s) * bus_rate_;
    Stretch stretch{.position = position_.value_or(wanted), .fades_in = !position_};
    const double behind_s = (wanted - stretch.position) / bus_rate_;
    stretch.fades_out = std::abs(behind_s) > longest_slip_s;
    stretch.step = (clock.pace + (stretch.fades_out ? 0 : behind_s / response_s)) * bus_rate_ / own_rate_;
    position_ = stretch.position + stretch.step * static_cast<double>(frames);
    if (stretch.fades_out) {
        position_.reset();
        ++jumps_;
    }
    return stretch;
}

Voice::Counts Voice::play(const bus::Catalogue& catalogue, std::size_t sound, const audio::Resampler& resampler,
                          const Stretch& stretch, std::span<float* const> outputs, std::size_t frames) {
    const double length = stretch.step * static_cast<double>(frames);
    const std::int64_t first = std::llround(std::floor(stretch.position)) - resampler.reach();
    const std::size_t count = std::lround(length) + 2 * resampler.reach() + 2;
    if (window_.size() < count) window_.resize(std::lround(static_cast<double>(count) * (1 + 3 * most_step_error)));
    resampled_.resize(frames);
    const std::span window = std::span(window_).first(count);

    const std::uint32_t channels = catalogue.setup().sounds[sound].channels;
    const auto frames_before = [&](double position) {
        return static_cast<std::size_t>(std::clamp((position - stretch.position) / stretch.step, 0.0, 1.0 * frames));
    };
    Counts counts;
    for (std::uint32_t channel = 0; channel < channels; ++channel) {
        const bus::Catalogue::Range held = catalogue.read(sound, channel, first, window);
        // By the first channel, so that all end alike. The filter's reach must be there too.
        if (channel == 0) {
            const std::size_t ready = frames_before(static_cast<double>(held.end) - resampler.reach() - 1);
            counts = {ready - std::min(ready, frames_before(static_cast<double>(held.first))), frames - ready};
        }
        resampler.read(window, stretch.position - static_cast<double>(first), stretch.step, resampled_);
        const std::span heard = std::span(resampled_).first(frames - counts.late);
        if (stretch.fades_in || !was_whole_) fade_from(heard.begin(), heard.end());
        if (stretch.fades_out || heard.size() < frames) fade_from(heard.rbegin(), heard.rend());
        for (std::size_t output = 0; output < outputs.size(); ++output) {
            const float gain = gain_of(channel, channels, output, outputs.size());
            for (std::size_t i = 0; gain != 0 && i < heard.size(); ++i) outputs[output][i] += gain * heard[i];
        }
    }
    was_whole_ = counts.late == 0;
    return counts;
}

}  // namespace fieldloom::obs
