#include "fieldloom/audio/live/sweep.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "fieldloom/audio/live/first_arrival.hpp"
#include "fieldloom/audio/resampler.hpp"
#include "fieldloom/audio/statistics.hpp"

namespace fieldloom::audio {
namespace {

using Spectrum = std::vector<Complex>;  ///< Of one second, so each bin is 1 Hz.

constexpr double pi = std::numbers::pi;
constexpr double sweep_s = 0.7;
constexpr double lowest_hz = 30;
/// Each second is cut this long before its loudest arrival.
constexpr double lead_s = 0.08;
/// Where in a sweep the treble lies that times it.
constexpr double treble_at_s = 0.58;
constexpr double highest_drift = 1.2e-3;
constexpr double least_usable_snr_db = 12;
constexpr double deepest_usable_dip_db = 20;

double highest_hz(int sample_rate) {
    return std::min(20000.0, 0.45 * sample_rate);
}

double rising(double share) {
    return std::pow(std::sin(pi / 2 * std::clamp(share, 0.0, 1.0)), 2);
}

double power_between(std::span<const Complex> bins, std::size_t first, std::size_t end) {
    double power = 0;
    for (std::size_t i = first; i < end; ++i) power += std::norm(bins[i]);
    return power / static_cast<double>(end - first);
}

/// The recording at the sweeps' rate, with silence around it.
class Recording {
public:
    Recording(std::span<const float> heard, int heard_rate, int rate)
        : resampler_(64, 1.0 * heard_rate / rate),
          heard_rate_(heard_rate),
          rate_(rate),
          padded_(heard.size() + 3 * heard_rate) {
        std::ranges::copy(heard, padded_.begin() + heard_rate);
    }

    void read(double from_s, double drift, std::span<float> out) const {
        resampler_.read(padded_, (from_s + 1) * heard_rate_, (1 + drift) * heard_rate_ / rate_, out);
    }

private:
    Resampler resampler_;
    int heard_rate_;
    int rate_;
    std::vector<float> padded_;
};

/// When the first sweep's loudest arrival comes, to some milliseconds.
double find_start_s(const Sweeps& sweeps, const Recording& recording, double length_s) {
    const int rate = sweeps.sample_rate;
    const auto length = static_cast<std::size_t>(length_s * rate);
    RealFft fft(std::bit_ceil(length + rate));
    std::ranges::fill(fft.samples(), 0.0F);
    std::copy_n(sweeps.samples.begin(), rate, fft.samples().begin());
    fft.forward();
    const Spectrum sweep(fft.bins().begin(), fft.bins().end());
    recording.read(0, 0, fft.samples().first(length));
    fft.forward();
    for (std::size_t i = 0; i < sweep.size(); ++i)
        fft.bins()[i] =
            times_conjugate(fft.bins()[i], sweep[i]) * static_cast<float>(i) / static_cast<float>(sweep.size());
    fft.inverse();

    // The cells are wide enough for any drift, and the root keeps one bang from outweighing a sweep.
    constexpr int cells_per_s = 100;
    std::vector<float> cells(length * cells_per_s / rate + 1);
    for (std::size_t i = 0; i < length; ++i) {
        float& cell = cells[i * cells_per_s / rate];
        cell = std::max(cell, std::abs(fft.samples()[i]));
    }
    std::size_t best = 0;
    float best_sum = 0;
    for (std::size_t first = 0; first + (Sweeps::count - 1) * cells_per_s + 1 < cells.size(); ++first) {
        float sum = 0;
        for (int k = 0; k < Sweeps::count; ++k)
            sum += std::sqrt(std::max(cells[first + k * cells_per_s], cells[first + k * cells_per_s + 1]));
        if (sum > best_sum) std::tie(best, best_sum) = std::pair{first, sum};
    }
    return (static_cast<double>(best) + 1) / cells_per_s;
}

/// How much later each repeat comes than the one `apart` before it, in samples for each repeat.
double creep(const std::vector<Spectrum>& repeats, std::size_t apart, RealFft& fft) {
    constexpr std::size_t band = 200;
    const std::size_t top = std::min<std::size_t>(10000, fft.bins().size() - band);
    std::ranges::fill(fft.bins(), Complex{});
    for (std::size_t k = apart; k < repeats.size(); ++k) {
        for (std::size_t first = band; first < top; first += band) {
            const auto scale =
                static_cast<float>(1 / std::sqrt(power_between(repeats[k], first, first + band) *
                                                     power_between(repeats[k - apart], first, first + band) +
                                                 1e-30));
            for (std::size_t i = first; i < first + band; ++i)
                fft.bins()[i] += scale * times_conjugate(repeats[k][i], repeats[k - apart][i]);
        }
    }
    fft.inverse();
    const auto reach = static_cast<std::ptrdiff_t>(highest_drift * static_cast<double>(fft.samples().size())) + 2;
    std::rotate(fft.samples().begin(), fft.samples().end() - reach, fft.samples().end());
    const auto peak = std::max_element(fft.samples().begin() + 1, fft.samples().begin() + 2 * reach);
    const double lag =
        static_cast<double>(peak - fft.samples().begin() - reach) + parabola_peak(peak[-1], *peak, peak[1]);
    return lag / static_cast<double>(apart);
}

struct Average {
    Spectrum mean;
    std::vector<float> noise;  ///< The mean's variance.
};

/// In each band a repeat that strays, as under a cough, counts for less.
Average average(const std::vector<Spectrum>& repeats) {
    const std::size_t size = repeats.front().size();
    Average result{Spectrum(size), std::vector<float>(size)};
    for (std::size_t first = 0, end = 0; first < size; first = end) {
        end = std::min(size, first + 10 + first / 10);
        std::vector<double> weights(repeats.size(), 1);
        std::vector<double> strays(repeats.size());
        double usual = 0;
        double total = Sweeps::count;
        for (int round = 0; round < 3; ++round) {
            std::ranges::fill(strays, 1e-30);
            for (std::size_t i = first; i < end; ++i) {
                result.mean[i] = {};
                for (std::size_t k = 0; k < repeats.size(); ++k)
                    result.mean[i] += static_cast<float>(weights[k] / total) * repeats[k][i];
                for (std::size_t k = 0; k < repeats.size(); ++k) strays[k] += std::norm(repeats[k][i] - result.mean[i]);
            }
            usual = quantile(strays, 0.6);
            total = 0;
            for (std::size_t k = 0; k < repeats.size(); ++k) total += weights[k] = std::min(1.0, 2 * usual / strays[k]);
        }
        std::fill(&result.noise[first], &result.noise[end - 1] + 1,
                  usual / static_cast<double>(end - first) / std::max(1.0, total - 1));
    }
    return result;
}

template <typename Visit>
void for_each_band(std::vector<ResponsePoint>& response, Visit visit) {
    const double half_band = std::exp2(1.0 / 12);
    for (ResponsePoint& point : response)
        visit(point, std::lround(point.hz / half_band), std::lround(point.hz * half_band));
}

std::vector<FrequencyBand> usable_bands(const std::vector<ResponsePoint>& response) {
    std::vector<double> middle_gains;
    for (const ResponsePoint& point : response) {
        if (point.hz > 300 && point.hz < 4000) middle_gains.push_back(point.gain_db);
    }
    const double least_gain_db = quantile(middle_gains, 0.5) - deepest_usable_dip_db;
    std::vector<FrequencyBand> bands;
    bool open = false;
    for (const ResponsePoint& point : response) {
        const bool usable = point.snr_db >= least_usable_snr_db && point.gain_db >= least_gain_db;
        if (usable && !open) bands.push_back({point.hz, point.hz});
        if (usable) bands.back().high_hz = point.hz;
        open = usable;
    }
    std::erase_if(bands, [](const FrequencyBand& band) { return band.high_hz < 1.2 * band.low_hz; });
    return bands;
}

/// Group delay is the centre in time of each band of the sound from 1 ms before the direct sound to 5 ms after.
void add_shape(const Spectrum& gain, double delay_s, RealFft& fft, MeasuredPath& path) {
    const auto rate = static_cast<double>(fft.samples().size());
    for (std::size_t i = 0; i < gain.size(); ++i) {
        fft.bins()[i] =
            gain[i] *
            Complex(std::polar(1 / rate, 2 * pi * static_cast<double>(i) * (delay_s - MeasuredPath::impulse_lead_s)));
    }
    fft.inverse();
    path.impulse.assign(fft.samples().begin(), fft.samples().begin() + std::lround(0.05 * rate));
    const auto transform = [&](bool by_time) {
        std::ranges::fill(fft.samples(), 0.0F);
        for (std::size_t i = 0; i < path.impulse.size(); ++i) {
            const double time_s = static_cast<double>(i) / rate - MeasuredPath::impulse_lead_s;
            fft.samples()[i] = static_cast<float>(path.impulse[i] * rising(time_s / 1e-3 + 2) *
                                                  rising(2 - time_s / 2.5e-3) * (by_time ? time_s : 1));
        }
        fft.forward();
        return Spectrum(fft.bins().begin(), fft.bins().end());
    };
    const Spectrum plain = transform(false);
    const Spectrum timed = transform(true);
    for_each_band(path.response, [&](ResponsePoint& point, std::size_t first, std::size_t end) {
        double moment = 0;
        for (std::size_t i = first; i < end; ++i) moment += times_conjugate(timed[i], plain[i]).real();
        point.group_delay_s = moment / static_cast<double>(end - first) / (power_between(plain, first, end) + 1e-30);
    });
}

}  // namespace

Sweeps::Sweeps(int rate, double level_db) : sample_rate(rate), samples(static_cast<std::size_t>(count) * rate) {
    const double growth_s = sweep_s / std::log(highest_hz(rate) / lowest_hz);
    const double peak = std::pow(10, level_db / 20);
    for (int i = 0; i < sweep_s * rate; ++i) {
        const double time_s = 1.0 * i / rate;
        const double wave = std::sin(2 * pi * lowest_hz * growth_s * std::expm1(time_s / growth_s));
        const double value = peak * rising(time_s / 0.02) * rising((sweep_s - time_s) / 0.005) * wave;
        for (int k = 0; k < count; ++k) samples[k * rate + i] = static_cast<float>(value);
    }
}

std::optional<MeasuredPath> measure_path(const Sweeps& sweeps, std::span<const float> heard, int heard_rate) {
    const int rate = sweeps.sample_rate;
    const double length_s = static_cast<double>(heard.size()) / heard_rate;
    if (length_s < Sweeps::count) return std::nullopt;
    const Recording recording(heard, heard_rate, rate);
    const double start_s = find_start_s(sweeps, recording, length_s) - lead_s;

    RealFft fft(rate);
    std::vector<Spectrum> repeats(Sweeps::count);
    double drift = 0;
    for (const std::size_t apart : {1, 3, 3, 0}) {
        for (int k = 0; k < Sweeps::count; ++k) {
            recording.read(start_s + k * (1 + drift), drift, fft.samples());
            fft.forward();
            repeats[k].assign(fft.bins().begin(), fft.bins().end());
        }
        if (apart > 0) drift += creep(repeats, apart, fft) / rate;
    }
    const Average sound = average(repeats);

    std::copy_n(sweeps.samples.begin(), rate, fft.samples().begin());
    fft.forward();
    const Spectrum played(fft.bins().begin(), fft.bins().end());
    const auto top_hz = static_cast<std::size_t>(highest_hz(std::min(rate, heard_rate)));
    const auto faintest = static_cast<float>(1e-3 * power_between(played, top_hz / 2, top_hz));
    Spectrum gain(played.size());
    for (std::size_t i = 0; i < top_hz; ++i) {
        gain[i] = times_conjugate(sound.mean[i], played[i]) / (std::norm(played[i]) + faintest);
    }

    MeasuredPath path{.drift_ppm = drift * 1e6};
    for (int band = -28; 1000 * std::exp2((band + 0.5) / 6) < 0.96 * static_cast<double>(top_hz); ++band) {
        path.response.push_back({1000 * std::exp2(band / 6.0)});
    }
    for_each_band(path.response, [&](ResponsePoint& point, std::size_t first, std::size_t end) {
        const double noise = sound.noise[(first + end) / 2] + 1e-30;
        const double power = std::max(power_between(sound.mean, first, end) - noise, 0.1 * noise);
        point.gain_db = 10 * std::log10(power / power_between(played, first, end));
        point.snr_db = 10 * std::log10(power / noise);
    });
    path.usable_bands = usable_bands(path.response);

    // One smooth hump over the band that was heard, so that a loud echo has no side lobes to pull at the direct sound.
    const double edge_hz =
        std::clamp(path.usable_bands.empty() ? 0 : path.usable_bands.back().high_hz, 8000.0, 16000.0);
    Spectrum faded(gain.size());
    for (std::size_t i = 0; i < top_hz; ++i) {
        const double across = static_cast<double>(i) / std::min(edge_hz, static_cast<double>(top_hz));
        faded[i] = gain[i] * static_cast<float>(rising(2 * std::min(across, 1 - across)));
    }
    const auto arrival = find_first_arrival(faded, rate);
    if (!arrival || std::abs(arrival->delay_s - lead_s) > lead_s) return std::nullopt;
    path.played_s = (Sweeps::count - 1) / 2.0 + treble_at_s;
    path.heard_s = start_s + (path.played_s + arrival->delay_s) * (1 + drift);
    path.sigma_s = arrival->sigma_s;
    path.inverted = arrival->inverted;
    add_shape(gain, arrival->delay_s, fft, path);
    return path;
}

}  // namespace fieldloom::audio
