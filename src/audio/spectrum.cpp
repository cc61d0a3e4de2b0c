#include "fieldloom/audio/spectrum.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace fieldloom::audio {
namespace {

constexpr double knee_hz = 200;
constexpr double window_s = 0.04;  // Long enough to part the harmonics of a low voice.

std::size_t window_size(int sample_rate) {
    return 2 * static_cast<std::size_t>(std::ceil(window_s * sample_rate / 2));
}

}  // namespace

double BandScale::centre_hz(double band) const {
    return (lowest_hz + knee_hz) * std::pow((highest_hz + knee_hz) / (lowest_hz + knee_hz), band / (bands - 1)) -
           knee_hz;
}

SpectrumAnalyser::SpectrumAnalyser(const BandScale& scale, int sample_rate, double step_s)
    : window_(hann_window(window_size(sample_rate))),
      // Squared Hann windows a third of their length apart add up to a constant, so no click falls between them.
      transforms_(static_cast<std::size_t>(std::ceil(3 * step_s / window_s))),
      hop_(std::lround(step_s * sample_rate / static_cast<double>(transforms_))),
      fft_(std::bit_ceil(window_.size())),
      bin_power_(fft_.bins().size()) {
    const auto size = static_cast<double>(fft_.samples().size());
    const double bin_hz = sample_rate / size;
    const double window_energy = std::inner_product(window_.begin(), window_.end(), window_.begin(), 0.0);
    const double to_mean_square = 2 / (size * window_energy * static_cast<double>(transforms_));

    // Triangles from each band's centre to its neighbours', whose weights add up to 1 at every bin.
    for (int index = 0; index < scale.bands; ++index) {
        const double low = scale.centre_hz(index - 1) / bin_hz;
        const double centre = scale.centre_hz(index) / bin_hz;
        const double high = scale.centre_hz(index + 1) / bin_hz;
        Band& band = bands_.emplace_back();
        band.first_bin = std::min(static_cast<std::size_t>(std::max(1.0, std::ceil(low))), bin_power_.size());
        for (std::size_t bin = band.first_bin; bin < bin_power_.size() && static_cast<double>(bin) < high; ++bin) {
            const auto at = static_cast<double>(bin);
            const double weight = std::min((at - low) / (centre - low), (high - at) / (high - centre));
            band.weights.push_back(static_cast<float>(weight * to_mean_square));
        }
    }
}

void SpectrumAnalyser::add_power(std::span<const float> samples, std::span<float> bands) {
    std::ranges::fill(bin_power_, 0.0F);
    const std::span<float> windowed = fft_.samples();
    const std::span<const Complex> bins = fft_.bins();
    std::ranges::fill(windowed.subspan(window_.size()), 0.0F);
    for (std::size_t transform = 0; transform < transforms_; ++transform) {
        apply_window(samples.subspan(transform * hop_, window_.size()), window_, windowed.first(window_.size()));
        fft_.forward();
        for (std::size_t bin = 0; bin < bins.size(); ++bin) bin_power_[bin] += std::norm(bins[bin]);
    }
    for (std::size_t index = 0; index < bands_.size(); ++index) {
        const Band& band = bands_[index];
        bands[index] +=
            std::inner_product(band.weights.begin(), band.weights.end(), bin_power_.data() + band.first_bin, 0.0F);
    }
}

}  // namespace fieldloom::audio
