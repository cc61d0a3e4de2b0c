#include "fieldloom/audio/live/first_arrival.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "fieldloom/audio/statistics.hpp"

namespace fieldloom::audio {
namespace {

constexpr float least_direct_share = 0.2F;
/// Nearer than this to a taller peak, a bump is the devices' ringing.
constexpr double ringing_s = 0.25e-3;
constexpr double longest_detour_s = 0.03;
constexpr float least_peak_over_noise = 6;

}  // namespace

std::vector<Complex> analytic_signal(std::span<const Complex> spectrum) {
    RealFft fft(2 * (spectrum.size() - 1));
    std::ranges::copy(spectrum, fft.bins().begin());
    fft.inverse();
    std::vector<Complex> signal(fft.samples().begin(), fft.samples().end());
    std::ranges::transform(spectrum, fft.bins().begin(), [](Complex bin) { return Complex(bin.imag(), -bin.real()); });
    fft.inverse();
    for (std::size_t i = 0; i < signal.size(); ++i) signal[i].imag(fft.samples()[i]);
    return signal;
}

std::size_t earliest_peak(std::span<const Complex> response, std::size_t tallest, std::size_t reach, float floor,
                          double sample_rate) {
    const auto near = static_cast<std::size_t>(ringing_s * sample_rate);
    const float least = std::pow(std::max(floor, least_direct_share * std::abs(response[tallest])), 2.0F);
    for (std::size_t at = std::max(tallest, reach + near) - reach; at + near < tallest; ++at) {
        const float power = std::norm(response[at]);
        const auto is_taller = [&](Complex other) { return std::norm(other) > power; };
        if (power > least && std::ranges::none_of(response.subspan(at - near, 2 * near + 1), is_taller)) return at;
    }
    return tallest;
}

std::optional<Arrival> find_first_arrival(std::span<const Complex> spectrum, double sample_rate) {
    std::vector<Complex> response = analytic_signal(spectrum);
    const auto size = std::ssize(response);
    // The response is circular. Turned so, it begins with a stretch of noise alone, and then the possible detours.
    const auto reach = static_cast<std::ptrdiff_t>(longest_detour_s * sample_rate);
    const auto tallest =
        std::ranges::max_element(response, {}, [](Complex x) { return std::norm(x); }) - response.begin();
    const std::ptrdiff_t origin = tallest - 2 * reach;
    std::rotate(response.begin(), response.begin() + (origin + size) % size, response.end());
    std::vector<float> powers;
    for (const Complex value : std::span(response).first(2 * reach)) powers.push_back(std::norm(value));
    const float noise = std::sqrt(quantile(powers, 0.4) * 2);
    if (!(std::abs(response[2 * reach]) > least_peak_over_noise * noise)) return std::nullopt;

    const std::size_t peak = earliest_peak(response, 2 * reach, reach, least_peak_over_noise * noise, sample_rate);
    double delay = static_cast<double>(origin + static_cast<std::ptrdiff_t>(peak)) +
                   parabola_peak(std::abs(response[peak - 1]), std::abs(response[peak]), std::abs(response[peak + 1]));

    // The envelope picks the crest, and the phase places it.
    const double radians_per_bin = 2 * std::numbers::pi / static_cast<double>(size);
    Arrival arrival;
    for (int round = 0; round < 5; ++round) {
        const std::complex<double> step = std::polar(1.0, radians_per_bin * delay);
        std::complex<double> turn = 1;
        std::complex<double> value = 0;
        std::complex<double> bend = 0;
        double slope = 0;
        for (std::size_t bin = 0; bin < spectrum.size(); ++bin, turn *= step) {
            const std::complex<double> term = std::complex<double>(spectrum[bin]) * turn;
            const double omega = radians_per_bin * static_cast<double>(bin);
            value += term;
            slope -= omega * term.imag();
            bend += omega * omega * term;
        }
        if (round == 0) arrival.inverted = value.real() < 0;
        delay += (arrival.inverted ? -slope : slope) / std::abs(bend);
        arrival.sigma_s = noise / std::sqrt(8 * std::abs(bend) * std::abs(value)) / sample_rate;
    }
    arrival.delay_s = delay / sample_rate;
    return arrival;
}

}  // namespace fieldloom::audio
