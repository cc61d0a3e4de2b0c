#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "fieldloom/audio/live/call_code.hpp"
#include "fieldloom/audio/live/calls.hpp"
#include "fieldloom/audio/live/first_arrival.hpp"
#include "fieldloom/audio/resampler.hpp"
#include "fieldloom/audio/statistics.hpp"
#include "fieldloom/audio/sync/signal.hpp"

namespace fieldloom::audio {
namespace {

using namespace call_code;

constexpr int rate = static_cast<int>(analysis_rate);
constexpr int tick = rate / ticks_per_s;
constexpr int echo_reach = 3 * tick;
constexpr std::size_t most_echoes = 12;
/// Chance passes this once in some twenty minutes, and then the check bits still have to fit.
constexpr float least_power_over_noise = 16;

const std::vector<Complex>& wave(int shape) {
    static const auto waves = [] {
        std::array<std::vector<Complex>, glides + 1> all;
        for (int i = 0; i <= glides; ++i) all[i] = wave_of(i, rate);
        return all;
    }();
    return waves[shape];
}

void resample(std::span<const float> mono, int sample_rate, std::span<float> out) {
    if (sample_rate == rate) {
        std::ranges::copy(mono, out.begin());
        return;
    }
    const Resampler resampler(32, 1.0 * sample_rate / rate);
    std::vector<float> padded(mono.size() + 2 * resampler.reach() + 2);
    std::ranges::copy(mono, padded.begin() + resampler.reach());
    resampler.read(padded, resampler.reach(), 1.0 * sample_rate / rate, out);
}

/// Keeps the calls' band, and turns down the parts of it that speech or noise fill.
void whiten(std::span<Complex> bins) {
    const double bins_per_hz = 2.0 * static_cast<double>(bins.size() - 1) / rate;
    const auto width = static_cast<std::size_t>(300 * bins_per_hz);
    const auto first = static_cast<std::size_t>(lowest_hz * bins_per_hz);
    std::vector<float> powers;
    for (std::size_t at = first; at + width / 2 < static_cast<std::size_t>(highest_hz * bins_per_hz); at += width) {
        powers.push_back(1e-20F);
        for (const Complex bin : bins.subspan(at, width)) powers.back() += std::norm(bin);
    }
    const float usual = quantile(powers, 0.5);
    for (std::size_t i = 0; i < bins.size(); ++i) {
        const std::size_t band = (i - first) / width;
        bins[i] *= i >= first && band < powers.size() ? usual / std::max(usual, powers[band]) : 0;
    }
}

/// The slur shows the strongest echoes. Summing them before reading each note turns them into evidence, as in a
/// rake receiver (Price and Green, 1958).
Spelling read_notes(std::span<const float> sound, std::span<const Complex> slurs, int tallest) {
    std::vector<int> echoes;
    for (int at = tallest - echo_reach; at < tallest + echo_reach; ++at) {
        const float power = std::norm(slurs[at]);
        if (power > 0.1F * std::norm(slurs[tallest]) && power >= std::norm(slurs[at - 1]) &&
            power >= std::norm(slurs[at + 1])) {
            echoes.push_back(at);
        }
    }
    std::ranges::sort(echoes, std::greater{}, [&](int at) { return std::norm(slurs[at]); });
    echoes.resize(std::min(echoes.size(), most_echoes));

    Spelling spelling;
    for (int note = 0; note < notes; ++note) {
        std::array<Complex, note_ticks * tick> sum{};
        for (const int echo : echoes) {
            const Complex gain = std::conj(slurs[echo]) / std::abs(slurs[tallest]);
            const int first = echo + (tick_of_note(note) - slur_tick) * tick;
            for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += gain * sound[first + i];
        }
        std::array<float, glides> fits;
        for (int glide = 0; glide < glides; ++glide) {
            const std::vector<Complex>& shape = wave(glide);
            Complex fit;
            for (std::size_t i = 0; i < sum.size(); ++i) fit += times_conjugate(sum[i], shape[i]);
            fits[glide] = std::abs(fit);
        }
        spelling[note] = static_cast<int>(std::ranges::max_element(fits) - fits.begin());
    }
    return spelling;
}

}  // namespace

std::vector<HeardCall> decode_calls(std::span<const float> mono, int sample_rate, std::uint32_t key) {
    const auto length = static_cast<int>(std::ssize(mono) * rate / sample_rate);
    if (length < call_ticks * tick) return {};
    constexpr int margin = echo_reach + 1;
    RealFft fft(std::bit_ceil<std::size_t>(length + 2 * margin));
    std::ranges::fill(fft.samples(), 0.0F);
    std::ranges::transform(wave(slur), fft.samples().begin(), [](Complex value) { return value.real(); });
    fft.forward();
    std::vector<Complex> matched(fft.bins().begin(), fft.bins().end());

    std::ranges::fill(fft.samples(), 0.0F);
    resample(mono, sample_rate, fft.samples().subspan(margin, length));
    fft.forward();
    whiten(fft.bins());
    for (Complex& bin : fft.bins()) bin /= static_cast<float>(fft.samples().size());
    std::ranges::transform(fft.bins(), matched, matched.begin(), times_conjugate);
    fft.inverse();
    const std::vector<Complex> slurs = analytic_signal(matched);
    std::vector<float> powers(length + 2 * margin);
    std::transform(slurs.begin(), slurs.begin() + std::ssize(powers), powers.begin(),
                   [](Complex x) { return std::norm(x); });
    const float noise = quantile(powers, 0.5) / std::numbers::ln2_v<float> + 1e-20F;

    std::vector<HeardCall> calls;
    const int last = margin + length - (call_ticks - slur_tick) * tick;
    constexpr int stretch = 20 * tick;
    for (int from = margin + slur_tick * tick; from <= last; from += stretch) {
        const auto best = std::max_element(powers.begin() + from, powers.begin() + std::min(from + stretch, last + 1));
        const auto tallest = static_cast<int>(best - powers.begin());
        if (*best < least_power_over_noise * noise || *std::max_element(best - stretch / 2, best + stretch) > *best)
            continue;
        const auto slot = slot_of(read_notes(fft.samples(), slurs, tallest), key);
        if (!slot) continue;
        const std::size_t first =
            earliest_peak(slurs, tallest, echo_reach, std::sqrt(least_power_over_noise * noise), rate);
        const double within =
            parabola_peak(std::abs(slurs[first - 1]), std::abs(slurs[first]), std::abs(slurs[first + 1]));
        calls.push_back({(static_cast<double>(first) + within - margin - slur_tick * tick) / rate,
                         static_cast<double>(start_tick(*slot, key)) / ticks_per_s, std::sqrt(*best / noise)});
    }
    return calls;
}

}  // namespace fieldloom::audio
