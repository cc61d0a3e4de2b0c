#include "fieldloom/audio/sync/seed.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fieldloom/audio/statistics.hpp"

namespace fieldloom::audio {
namespace {

constexpr std::size_t short_frame = 4096;
constexpr std::size_t short_hop = short_frame / 2;
/// Correlations are made at half the analysis rate, from the bins below 5 kHz.
constexpr double lag_rate = analysis_rate / 2;
constexpr std::size_t used_bins = 864;
constexpr std::size_t floor_band = 16;
constexpr int lag_reach = 600;
constexpr double highest_drift = 1.1e-3;

using Frames = std::vector<std::array<Complex, used_bins>>;

/// Gives every cell the same weight, then fades those near the device's noise floor.
Frames whitened_frames(const Signal& signal, std::int64_t first, std::size_t count) {
    thread_local RealFft fft(short_frame);
    std::vector<float> samples((count + 1) * short_hop);
    signal.read(first, samples);
    Frames frames(count);
    for (std::size_t i = 0; i < count; ++i) {
        apply_window(std::span(samples).subspan(i * short_hop, short_frame), hann_window(short_frame), fft.samples());
        fft.forward();
        std::copy_n(fft.bins().begin(), used_bins, frames[i].begin());
    }
    std::vector<float> levels(count);
    for (std::size_t band = 0; band < used_bins; band += floor_band) {
        for (std::size_t i = 0; i < count; ++i) {
            levels[i] = 1e-20F;
            for (const Complex bin : std::span(frames[i]).subspan(band, floor_band)) levels[i] += std::norm(bin);
        }
        const float floor = 3 * quantile(levels, 0.15);
        for (std::size_t i = 0; i < count; ++i) {
            const float fade = levels[i] / (levels[i] + floor);
            for (Complex& bin : std::span(frames[i]).subspan(band, floor_band)) {
                bin *= fade / std::sqrt(std::norm(bin) + 0.25F * levels[i] / floor_band);
            }
        }
    }
    return frames;
}

}  // namespace

Seed find_seed(const Signal& a, const Signal& b, double from_s, double to_s, double rough_lag_s) {
    const std::size_t count = std::max(1.0, (to_s - from_s) * analysis_rate / short_hop - 1);
    const std::int64_t first = std::llround(from_s * analysis_rate);
    const std::int64_t rough_lag = std::llround(rough_lag_s * analysis_rate);
    const Frames a_frames = whitened_frames(a, first, count);
    const Frames b_frames = whitened_frames(b, first + rough_lag, count);

    // Each row has lag 0 in its middle.
    thread_local RealFft fft(short_frame / 2);
    const std::size_t row_size = fft.samples().size();
    std::vector<float> rows(count * row_size);
    for (std::size_t i = 0; i < count; ++i) {
        std::ranges::fill(fft.bins(), Complex{});
        for (std::size_t k = 1; k < used_bins; ++k) fft.bins()[k] = times_conjugate(b_frames[i][k], a_frames[i][k]);
        fft.inverse();
        std::ranges::rotate_copy(fft.samples(), fft.samples().begin() + row_size / 2, &rows[i * row_size]);
    }

    const double middle = static_cast<double>(count - 1) / 2;
    const double lags_per_row = short_hop * lag_rate / analysis_rate;
    const double drift_step = 1 / (lags_per_row * static_cast<double>(count));
    const int trials = static_cast<int>(highest_drift / drift_step);
    Seed seed;
    float highest = 0;
    std::vector<float> stack(2 * lag_reach + 1);
    for (int trial = -trials; trial <= trials; ++trial) {
        std::ranges::fill(stack, 0.0F);
        for (std::size_t i = 0; i < count; ++i) {
            const auto shift = std::lround((static_cast<double>(i) - middle) * lags_per_row * trial * drift_step);
            const float* row = &rows[i * row_size + row_size / 2 - lag_reach + shift];
            std::transform(stack.begin(), stack.end(), row, stack.begin(), std::plus{});
        }
        const auto peak = std::ranges::max_element(stack, {}, [](float value) { return std::abs(value); });
        if (std::abs(*peak) <= highest) continue;
        highest = std::abs(*peak);
        const float power = std::inner_product(stack.begin(), stack.end(), stack.begin(), 0.0F) / stack.size();
        seed.significance = highest / std::sqrt(power);
        seed.inverted = *peak < 0;
        seed.lock = {(first + (middle + 1) * short_hop) / analysis_rate,
                     rough_lag / analysis_rate + (peak - stack.begin() - lag_reach) / lag_rate, trial * drift_step};
    }
    return seed;
}

}  // namespace fieldloom::audio
