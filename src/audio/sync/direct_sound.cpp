#include "fieldloom/audio/sync/direct_sound.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "fieldloom/audio/statistics.hpp"

namespace fieldloom::audio {
namespace {

using Spectrum = std::vector<std::complex<double>>;

/// Responses are drawn at twice the analysis rate, so that a peak's height does not depend on where it falls.
constexpr int oversampling = 2;
constexpr double lags_per_s = oversampling * analysis_rate;
/// Ripple in the magnitude quicker than this is an echo. Slower ripple is a microphone's colour, whose phase
/// cannot be known.
constexpr double shortest_echo_s = 0.6e-3;
constexpr double longest_echo_s = 0.3;
constexpr double longest_loud_echo_s = 0.03;
/// A peak this high beside the tallest may be the direct sound.
constexpr float rival_height = 0.3F;
constexpr double least_sigma_s = 1e-8;
/// A leading edge is good to 0.1 ms, in lags.
constexpr int edge_error = 5;

double omega_of(std::size_t bin) {
    return 2 * std::numbers::pi * static_cast<double>(bin) / frame_size;
}

std::vector<float> response_of(const Spectrum& spectrum) {
    RealFft fft(oversampling * frame_size);
    std::ranges::fill(fft.bins(), Complex{});
    std::ranges::transform(spectrum, fft.bins().begin(), [](auto bin) { return Complex(bin); });
    fft.inverse();
    return {fft.samples().begin(), fft.samples().end()};
}

/// An echo in B alone shows at its lag with the sign of its reflection, and one in A with the other sign.
/// The scale is such that the height is the ratio of the weaker arrival to the stronger.
std::vector<float> cepstrum_of(const Transfer& transfer) {
    Spectrum log_gain(bin_count);
    std::vector<double> band_means(band_count);
    for (std::size_t i = 0; i < bin_count; ++i) {
        log_gain[i] = std::log((transfer.b_power[i] + 1e-12) / (transfer.a_power[i] + 1e-12)) / 2;
        band_means[i / band_size] += log_gain[i].real() / band_size;
    }
    // Past the end of one device's band there is a cliff, which is no echo, and then ripple that is only the other's.
    constexpr std::size_t speech_bands = band_count * 2 / 7;
    constexpr double widest_colour = 2;  // In nepers: 17 dB.
    const double middle = quantile(std::vector(band_means.begin(), band_means.begin() + speech_bands), 0.5);
    for (std::size_t i = 0; i < bin_count; ++i) {
        const double beyond = std::abs(band_means[i / band_size] - middle) / widest_colour;
        log_gain[i] = (log_gain[i] - middle) * std::clamp(2 - beyond, 0.0, 1.0) / double{bin_count};
    }
    const auto edge = std::reduce(log_gain.end() - band_size, log_gain.end()) / static_cast<double>(band_size);
    for (auto& value : log_gain) value -= edge;
    return response_of(log_gain);
}

/// The unit phase that is left when the echoes' minimum phase, which their ripple implies, is taken out.
/// Echoes weaker than the direct sound vanish; louder ones leave an all-pass that starts with the direct sound.
Spectrum without_echoes(const Transfer& transfer, const std::vector<float>& cepstrum) {
    RealFft fft(cepstrum.size());
    for (std::size_t i = 0; i < cepstrum.size(); ++i) {
        const double lag_s = static_cast<double>(i) / lags_per_s;
        const double fade = lag_s < longest_echo_s ? std::clamp(2 * lag_s / shortest_echo_s - 1, 0.0, 1.0) : 0;
        fft.samples()[i] =
            static_cast<float>(cepstrum[i] * fade * 2 * bin_count / static_cast<double>(cepstrum.size()));
    }
    fft.forward();
    Spectrum phase(bin_count);
    for (std::size_t i = 0; i < bin_count; ++i) {
        phase[i] =
            std::polar(1.0, double{std::atan2(transfer.phase.im[i], transfer.phase.re[i]) - fft.bins()[i].imag()});
    }
    return phase;
}

/// Each bin's phase is in doubt by its noise, which the summed weights measure, and by what remains of the echoes.
std::vector<double> bin_weights(const Transfer& transfer, double echo_variance) {
    constexpr double taper_bins = 768;
    std::vector<double> weights(bin_count);
    for (std::size_t i = 0; i < bin_count; ++i) {
        const double precision = std::hypot(transfer.phase.re[i], transfer.phase.im[i]);
        weights[i] = std::min(1.0, (bin_count - i) / taper_bins) * precision / (1 + echo_variance * precision / 2);
    }
    return weights;
}

int tallest_between(const std::vector<float>& response, int first, int last) {
    int best = first;
    for (int lag = first; lag <= last; ++lag) {
        if (std::abs(at_lag(response, lag)) > std::abs(at_lag(response, best))) best = lag;
    }
    return best;
}

/// If the tallest peak is a loud echo, the direct sound is a peak that the cepstrum pairs with it: before it for
/// an echo in B, after it for one in A.
int before_loud_echo(const std::vector<float>& response, const std::vector<float>& cepstrum, int tallest) {
    int best = tallest;
    float best_ratio = rival_height;
    for (int gap = shortest_echo_s * lags_per_s * 0.75; gap < longest_loud_echo_s * lags_per_s; ++gap) {
        const int lag = cepstrum[gap] > 0 ? tallest - gap : tallest + gap;
        const float ratio = at_lag(response, lag) / at_lag(response, tallest);
        if (ratio > best_ratio && std::abs(cepstrum[gap]) > 0.5F * ratio)
            std::tie(best, best_ratio) = std::pair{lag, ratio};
    }
    return best;
}

/// Slides to the top of the peak at `delay`, in samples, and weighs the bins anew by how well they agree with it.
double refine(const Transfer& transfer, const Spectrum& phase, double delay, double sign, double echo_variance) {
    constexpr std::size_t stretch = 512;
    std::vector<double> agreement(bin_count / stretch, 1);
    for (int round = 0; round < 8; ++round) {
        const std::vector<double> weights = bin_weights(transfer, echo_variance);
        double pull = 0;
        double stiffness = 0;
        double scatter = 0;
        double total = 1e-30;
        for (std::size_t first = 0; first < bin_count; first += stretch) {
            double along = 0;
            double all = 1e-30;
            for (std::size_t i = first; i < first + stretch; ++i) {
                const double omega = omega_of(i);
                const std::complex<double> aligned = sign * phase[i] * std::polar(1.0, omega * delay);
                const double noise = 1 / (std::hypot(transfer.phase.re[i], transfer.phase.im[i]) + 1e-9);
                pull += agreement[first / stretch] * weights[i] * omega * aligned.imag();
                stiffness += agreement[first / stretch] * weights[i] * omega * omega * aligned.real();
                scatter += weights[i] * omega * omega * (2 - 2 * aligned.real() - noise);
                total += weights[i] * omega * omega;
                along += weights[i] * aligned.real();
                all += weights[i];
            }
            const double coherence = std::max(0.0, along / all);
            // Only amid many echoes: a single strong one would shape these weights, and they would then pull on it.
            if (round >= 3 && echo_variance > 0.9)
                agreement[first / stretch] = coherence / (1.05 - coherence * coherence);
        }
        if (stiffness <= 0) break;
        delay -= std::clamp(pull / stiffness, -0.5, 0.5);
        echo_variance = std::max(1e-7, scatter / total);
    }
    return delay;
}

/// The delay, if that is all there is between the two, as between copies. Their ripple is then no echo's.
std::optional<double> pure_delay_s(const Transfer& transfer) {
    Spectrum sum(bin_count);
    for (std::size_t i = 0; i < bin_count; ++i) sum[i] = {transfer.phase.re[i], transfer.phase.im[i]};
    const std::vector<float> response = response_of(sum);
    const int reach = static_cast<int>(response.size() / 4);
    const int peak = tallest_between(response, -reach, reach);
    const double sign = at_lag(response, peak) < 0 ? -1 : 1;
    Spectrum phase(bin_count);
    std::ranges::transform(sum, phase.begin(), [](auto bin) { return bin / (std::abs(bin) + 1e-30); });
    const double delay = refine(transfer, phase, 1.0 * peak / oversampling, sign, 0);
    double along = 0;
    double all = 0;
    for (std::size_t i = 0; i < bin_count; ++i) {
        along += sign * (sum[i] * std::polar(1.0, omega_of(i) * delay)).real();
        all += std::abs(sum[i]);
    }
    return along > 0.998 * all ? std::optional(delay / analysis_rate) : std::nullopt;
}

/// What chance ripple of the response around a peak does to its position, at the peak's usual width.
double sigma_of_peak(const std::vector<float>& response, int peak) {
    constexpr int near = 1e-3 * lags_per_s;
    constexpr int far = 10 * near;
    constexpr double usual_radians_per_s = 2 * std::numbers::pi * 5000;
    double power = 0;
    for (int gap = near; gap < far; ++gap) {
        power += std::pow(at_lag(response, peak - gap), 2) + std::pow(at_lag(response, peak + gap), 2);
    }
    const double ripple = std::sqrt(power / (2 * (far - near))) / (std::abs(at_lag(response, peak)) + 1e-30);
    // Weak ripple is nearly all minimum phase, whose pull on the peak has been taken out.
    constexpr double strong_ripple = 0.1;
    return ripple * std::clamp(ripple / strong_ripple, 0.15, 1.0) / usual_radians_per_s + least_sigma_s;
}

}  // namespace

void Transfer::add(const CrossSpectrum& aligned, const CrossFrame& frame, const Bands& frame_weight) {
    accumulate(phase.re, 1, frame_weight, aligned.re);
    accumulate(phase.im, 1, frame_weight, aligned.im);
    accumulate(a_power, 1, frame_weight, frame.a_power);
    accumulate(b_power, 1, frame_weight, frame.b_power);
}

void Transfer::add(const Transfer& other) {
    Bands ones;
    ones.fill(1);
    accumulate(phase.re, 1, ones, other.phase.re);
    accumulate(phase.im, 1, ones, other.phase.im);
    accumulate(a_power, 1, ones, other.a_power);
    accumulate(b_power, 1, ones, other.b_power);
}

Transfer Transfer::on_clock_of_b(double rate) const {
    const auto stretched = [rate](const Bins& bins) {
        Bins out;
        for (std::size_t i = 0; i < bin_count; ++i) {
            const double at = std::min(static_cast<double>(i) * (1 + rate), bin_count - 2.0);
            const auto below = static_cast<std::size_t>(at);
            out[i] = std::lerp(bins[below], bins[below + 1], static_cast<float>(at - std::floor(at)));
        }
        return out;
    };
    return {{stretched(phase.re), stretched(phase.im)}, stretched(a_power), stretched(b_power)};
}

Transfer Transfer::reversed() const {
    Transfer back{phase, b_power, a_power};
    for (float& im : back.phase.im) im = -im;
    return back;
}

Transfer Transfer::followed_by(const Transfer& next) const {
    Transfer both;
    for (std::size_t i = 0; i < bin_count; ++i) {
        // A phase's length is its precision, and this product's is what adding their variances gives.
        const std::complex<double> first(phase.re[i], phase.im[i]);
        const std::complex<double> second(next.phase.re[i], next.phase.im[i]);
        const Complex product(first * second / (std::abs(first) + std::abs(second) + 1e-30));
        both.phase.re[i] = product.real();
        both.phase.im[i] = product.imag();
        both.a_power[i] = a_power[i] / (b_power[i] + 1e-12F);
        both.b_power[i] = next.b_power[i] / (next.a_power[i] + 1e-12F);
    }
    return both;
}

DirectSound find_direct_sound(const Transfer& transfer, std::optional<double> leading_edge_s) {
    constexpr double usual_echo_variance = 0.5;
    if (const auto delay_s = pure_delay_s(transfer)) return {*delay_s, least_sigma_s};
    const std::vector<float> cepstrum = cepstrum_of(transfer);
    const Spectrum phase = without_echoes(transfer, cepstrum);
    Spectrum weighted(bin_count);
    std::ranges::transform(phase, bin_weights(transfer, usual_echo_variance), weighted.begin(), std::multiplies{});
    const std::vector<float> response = response_of(weighted);

    const int reach = static_cast<int>(response.size() / 4);
    int peak = before_loud_echo(response, cepstrum, tallest_between(response, -reach, reach));
    if (leading_edge_s) {
        // Phones that limit and filter leave a thicket of peaks. The edge then picks one, or else stands in for it.
        const int edge = static_cast<int>(std::lround(*leading_edge_s * lags_per_s));
        const auto beside_peak = [&](int first, int last) {
            return std::abs(at_lag(response, tallest_between(response, first, last)) / at_lag(response, peak));
        };
        const int gap = std::abs(edge - peak);
        const bool in_doubt = gap > 3 * edge_error
                                  ? beside_peak(edge - 2 * edge_error, edge + 2 * edge_error) > rival_height
                                  : std::max(beside_peak(-reach, peak - 3 * edge_error),
                                             beside_peak(peak + 3 * edge_error, reach)) > 0.5F;
        if (gap > edge_error && in_doubt) {
            peak = tallest_between(response, edge - 2 * edge_error, edge + 2 * edge_error);
            if (2 * std::abs(edge - peak) > edge_error) return {*leading_edge_s, edge_error / lags_per_s};
        }
    }
    const double sign = at_lag(response, peak) < 0 ? -1 : 1;
    return {refine(transfer, phase, 1.0 * peak / oversampling, sign, usual_echo_variance) / analysis_rate,
            sigma_of_peak(response, peak)};
}

}  // namespace fieldloom::audio
