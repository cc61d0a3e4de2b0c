#include "fieldloom/audio/dsp/precedence.hpp"

#include <numeric>

namespace fieldloom::audio::dsp {
namespace {

constexpr std::size_t ring_size = 8192;
constexpr std::size_t fade_size = 256;
constexpr double lowest_hz = 200;
constexpr double longest_lag_s = 0.25;
/// Where the echoes are looked for, on either side of the peak.
constexpr double first_echo_s = 0.001;
constexpr double last_echo_s = 0.04;
/// The peak's power over the echoes'. Unrelated sounds give about 10.
constexpr float least_peak = 17;
/// Between the two sides' powers.
constexpr float clear_ratio = 2.5F;

}  // namespace

Precedence::Precedence(int sample_rate, std::size_t sources)
    : stride_(std::bit_floor<std::size_t>(std::max(1, sample_rate / 11025))),
      rate_(static_cast<double>(sample_rate) / stride_),
      rings_(sources, std::vector<float>(ring_size)),
      fft_(2 * ring_size),
      fade_in_(hann_window(2 * fade_size).first(fade_size)),
      first_bins_(fft_.bins().size()) {}

void Precedence::listen(std::span<const Step> sources) noexcept {
    for (std::size_t source = 0; source < sources.size(); ++source) {
        float* sum = &rings_[source][oldest_];
        for (auto at = sources[source].begin(); at != sources[source].end(); at += stride_)
            *sum++ = std::accumulate(at, at + stride_, 0.F);
    }
    oldest_ = (oldest_ + step_size / stride_) % ring_size;
}

void Precedence::transform(std::size_t source) {
    const std::vector<float>& ring = rings_[source];
    const std::span<float> samples = fft_.samples();
    std::fill(std::rotate_copy(ring.data(), &ring[oldest_], ring.data() + ring_size, samples.begin()), samples.end(),
              0.F);
    for (std::size_t i = 0; i < fade_size; ++i) {
        samples[i] *= fade_in_[i];
        samples[ring_size - 1 - i] *= fade_in_[i];
    }
    fft_.forward();
}

std::optional<std::size_t> Precedence::closer_of(std::size_t first, std::size_t second) noexcept {
    transform(first);
    const std::span<Complex> bins = fft_.bins();
    std::ranges::copy(bins, first_bins_.begin());
    transform(second);
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
        const Complex cross = times_conjugate(bins[bin], first_bins_[bin]);
        // The sign puts a lag of 0 in the middle.
        bins[bin] = cross * ((bin % 2 == 0 ? 1 : -1) / std::sqrt(std::norm(cross) + 1e-30F));
    }
    std::ranges::fill(bins.first(std::lround(lowest_hz / rate_ * 2 * ring_size)), Complex());
    fft_.inverse();

    const auto samples = [&](double seconds) { return std::lround(seconds * rate_); };
    const std::span<float> powers = fft_.samples();
    for (float& value : powers) value *= value;
    float* middle = &powers[ring_size];
    float* peak = std::max_element(middle - samples(longest_lag_s), middle + samples(longest_lag_s));
    // A second talker, or a jump in time, adds a peak to one side. A quantile takes no notice of that.
    const auto usual_power = [&](double from_s, double to_s) {
        float* quantile = peak + samples(std::lerp(from_s, to_s, 0.8));
        std::nth_element(peak + samples(from_s), quantile, peak + samples(to_s));
        return *quantile;
    };
    const float before = usual_power(-last_echo_s, -first_echo_s);
    const float after = usual_power(first_echo_s, last_echo_s);
    if (*peak < least_peak * std::max(before, after)) return std::nullopt;
    if (after > clear_ratio * before) return first;
    return before > clear_ratio * after ? std::optional(second) : std::nullopt;
}

}  // namespace fieldloom::audio::dsp
