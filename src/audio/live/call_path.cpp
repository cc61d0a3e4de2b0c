#include "fieldloom/audio/live/call_path.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "fieldloom/audio/live/call_code.hpp"
#include "fieldloom/audio/resampler.hpp"

namespace fieldloom::audio {
namespace {

/// The clock may be tied to an echo, so the response begins 30 ms before it.
constexpr std::int64_t early_taps = 720;
/// Over some 17 s of clean calls. Under speech, which adds little, what is known fades ten times more slowly.
constexpr float kept = 0.98F;
constexpr float least_kept = 0.998F;
constexpr int first_blocks = 4;

/// Each bin's power, averaged with those within `reach`.
std::vector<float> smoothed_power(std::span<const Complex> bins, std::size_t reach) {
    std::vector<double> sums(bins.size() + 1);
    for (std::size_t i = 0; i < bins.size(); ++i) sums[i + 1] = sums[i] + std::norm(bins[i]);
    std::vector<float> power(bins.size());
    const double scale = 1 / static_cast<double>(2 * reach + 1);
    for (std::size_t i = 0; i < bins.size(); ++i) {
        power[i] =
            static_cast<float>(scale * (sums[std::min(bins.size(), i + reach + 1)] - sums[std::max(i, reach) - reach]));
    }
    return power;
}

}  // namespace

CallPath::CallPath(const RecentSound& heard, const Signal& played) : played_(&played) {
    for (const Signal* ear : heard.ears()) ears_.push_back({ear});
}

void CallPath::transform_played(const Lock& clock, std::int64_t first) {
    static const Resampler resampler(32, 1);
    const double step = 1 + clock.rate;
    const double position =
        clock.at(static_cast<double>(first - taps + early_taps) / analysis_rate).b_s() * analysis_rate;
    const std::int64_t start = std::llround(position) - resampler.reach();
    samples_.resize(static_cast<std::size_t>(size * step) + 2 * resampler.reach() + 2);
    played_->read(start, samples_);
    resampler.read(samples_, position - static_cast<double>(start), step, fft_.samples());
    fft_.forward();
    std::ranges::copy(fft_.bins(), played_bins_.begin());
}

std::span<float> CallPath::convolve(const Ear& ear) {
    std::ranges::transform(played_bins_, ear.response, fft_.bins().begin(),
                           [](Complex x, Complex h) { return times_conjugate(x, std::conj(h)) / float{size}; });
    fft_.inverse();
    return fft_.samples().subspan(taps);
}

void CallPath::learn(const Lock& clock, std::int64_t first, std::int64_t end) {
    transform_played(clock, end - longest_block);
    const std::vector<float> played = smoothed_power(played_bins_, 4);
    const float least_played = 1e-3F * std::reduce(played.begin(), played.end()) / bins;
    if (!(least_played > 0)) return;
    for (Ear& ear : ears_) learn(ear, std::min(longest_block, end - first), end, played, least_played);
    blocks_ = std::min(blocks_ + 1, first_blocks);
}

void CallPath::learn(Ear& ear, std::int64_t count, std::int64_t end, std::span<const float> played,
                     float least_played) {
    const std::span<float> error = convolve(ear).last(count);
    samples_.resize(count);
    ear.heard->read(end - count, samples_);
    std::ranges::transform(samples_, error, error.begin(), std::minus{});
    // Cut off square, loud bass would spill over the calls' band.
    const std::span<const float> edge = hann_window(256).first(128);
    for (std::size_t i = 0; i < edge.size(); ++i) {
        error[i] *= edge[i];
        error[error.size() - 1 - i] *= edge[i];
    }
    std::ranges::fill(fft_.samples().first(size - count), 0.0F);
    fft_.forward();

    // The first blocks may hold only the start of a call, whose sound has not come yet. That is no proof of silence.
    if (blocks_ < first_blocks) std::ranges::fill(ear.information, 0.0F);
    const std::vector<float> unexplained = smoothed_power(fft_.bins(), 96);
    for (std::size_t i = 0; i < bins; ++i) {
        const float weight = 1 / (unexplained[i] + 1e-9F);

        ear.information[i] = std::max(kept * ear.information[i] + weight * played[i], least_kept * ear.information[i]);
        fft_.bins()[i] = times_conjugate(fft_.bins()[i], played_bins_[i]) *
                         (weight / (ear.information[i] + weight * least_played) / size);
    }
    fft_.inverse();
    std::ranges::fill(fft_.samples().subspan(taps), 0.0F);
    fft_.forward();
    std::ranges::transform(ear.response, fft_.bins(), ear.response.begin(), std::plus{});
}

void CallPath::predict(const Lock& clock, std::size_t ear, std::int64_t first, std::span<float> samples) {
    transform_played(clock, first);
    std::copy_n(convolve(ears_[ear]).begin(), samples.size(), samples.begin());
}

std::optional<Arrival> CallPath::direct_sound() const {
    std::vector<Complex> faded(bins);
    for (std::size_t i = 0; i < bins; ++i) {
        const double hz = static_cast<double>(i) * analysis_rate / size;
        const double across = (hz - call_code::lowest_hz) / (call_code::highest_hz - call_code::lowest_hz);
        if (across > 0 && across < 1)
            faded[i] = ears_.front().response[i] * static_cast<float>(std::sin(std::numbers::pi * across));
    }
    auto arrival = find_first_arrival(faded, analysis_rate);
    if (arrival) arrival->delay_s -= early_taps / analysis_rate;
    return arrival;
}

}  // namespace fieldloom::audio
