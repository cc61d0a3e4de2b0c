#include "fieldloom/audio/sync/polish.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fieldloom/audio/statistics.hpp"

namespace fieldloom::audio {
namespace {

/// A frame cuts echoes off from their sounds. That acts as noise of about this share of a band's power.
constexpr float leakage = 0.01F;
/// A sound that never pauses is taken for noise, and must still count.
constexpr float least_gain = 0.05F;

struct NoiseFloors {
    Bands a;
    Bands b;
};

/// The mean power of a bin that holds only noise, from the faintest tenth of the cells around each band.
NoiseFloors noise_floors(FrameComparer& comparer, std::span<const Lock> locks) {
    constexpr std::size_t enough_frames = 32;
    constexpr std::size_t pooled_bands = 4;
    constexpr float faintest_tenth = 0.105F;  // Of an exponential distribution, over its mean.
    std::vector<std::array<std::vector<float>, 2>> pools(band_count / pooled_bands);
    for (std::size_t i = 0; i < locks.size(); i += 1 + locks.size() / enough_frames) {
        comparer.compare(locks[i]);
        for (std::size_t bin = 0; bin < bin_count; bin += 2) {
            auto& [a, b] = pools[bin / band_size / pooled_bands];
            a.push_back(std::norm(comparer.a_bins()[bin]));
            b.push_back(std::norm(comparer.b_bins()[bin]));
        }
    }
    NoiseFloors floors;
    for (std::size_t first = 0; auto& [a, b] : pools) {
        std::fill_n(&floors.a[first], pooled_bands, quantile(std::move(a), 0.1) / faintest_tenth + 1e-17F);
        std::fill_n(&floors.b[first], pooled_bands, quantile(std::move(b), 0.1) / faintest_tenth + 1e-17F);
        first += pooled_bands;
    }
    return floors;
}

/// One frame, or the sum of many, with each device's noise and leakage as its unit.
struct Cells {
    CrossSpectrum cross;  ///< Weighted.
    Bins power{};         ///< Of both devices, weighted.
    Bins variance{};      ///< What the noise gives `cross`.

    void add(const Cells& other) {
        const auto add_bins = [](Bins& sum, const Bins& x) {
            std::ranges::transform(sum, x, sum.begin(), std::plus{});
        };
        add_bins(cross.re, other.cross.re);
        add_bins(cross.im, other.cross.im);
        add_bins(power, other.power);
        add_bins(variance, other.variance);
    }
};

/// Returns the share of each band's unit that is noise, which no frame can be cleaner than.
Bands weigh(std::span<const Complex> a, std::span<const Complex> b, const NoiseFloors& floors, Cells& cells) {
    Bands noise_share;
    for (std::size_t band = 0; band < band_count; ++band) {
        const std::size_t first = band * band_size;
        float a_unit = floors.a[band];
        float b_unit = floors.b[band];
        std::array<float, band_size + 2> snr;  // Of both devices together, with a margin at each end.
        for (std::size_t k = 0; k < band_size; ++k) {
            const float a_power = std::norm(a[first + k]);
            const float b_power = std::norm(b[first + k]);
            a_unit += leakage / band_size * a_power;
            b_unit += leakage / band_size * b_power;
            snr[k + 1] = a_power / floors.a[band] + b_power / floors.b[band] - 2;
        }
        snr.front() = snr.back() = std::reduce(snr.begin() + 1, snr.end() - 1) / band_size;
        const float cross_unit = std::sqrt(a_unit) * std::sqrt(b_unit);
        for (std::size_t k = 0, bin = first; k < band_size; ++k, ++bin) {
            // Wiener's gain. One cell says little of its own signal, so its neighbours and its band are heard too.
            const float likely = std::max(0.0F, (snr[k] + snr[k + 1] + snr[k + 2]) / 6 + snr.front() / 2);
            const float gain = least_gain + likely / (likely + 2);
            const Complex cross = times_conjugate(b[bin], a[bin]) * (gain / cross_unit);
            cells.cross.re[bin] = cross.real();
            cells.cross.im[bin] = cross.imag();
            cells.power[bin] = gain * (std::norm(a[bin]) / a_unit + std::norm(b[bin]) / b_unit);
            cells.variance[bin] = gain * cells.power[bin];
        }
        noise_share[band] = (floors.a[band] / a_unit + floors.b[band] / b_unit) / 2;
    }
    return noise_share;
}

struct Lateness {
    double samples = 0;
    double sigma = 0;
};

/// How much later B is in `frame` than in the rest of `all`. Empty if they do not agree.
std::optional<Lateness> lateness(const Cells& frame, const Bands& noise_share, const Cells& all) {
    double pull = 0;
    double stiffness = 0;
    double noise = 0;
    for (std::size_t band = 0; band < band_count; ++band) {
        float along = 0;
        float across = 0;
        float scatter = 0;
        float expected = 1e-20F;
        for (std::size_t bin = band * band_size; bin < (band + 1) * band_size; ++bin) {
            const Complex own(frame.cross.re[bin], frame.cross.im[bin]);
            const Complex rest = Complex(all.cross.re[bin], all.cross.im[bin]) - own;
            const float sureness = std::norm(rest) / (std::norm(rest) + all.variance[bin] - frame.variance[bin] + 0.1F);
            const Complex path = rest * (sureness / (all.power[bin] - frame.power[bin] + 0.1F));
            const Complex product = times_conjugate(own, path);
            along += product.real();
            across += product.imag();
            scatter += product.imag() * product.imag();
            expected += std::norm(path) * frame.variance[bin] / 2;
        }
        // Another sound, a codec or long echoes can spoil a band more than was allowed for.
        const double weight = radians_per_sample(band) / std::max(scatter / expected, noise_share[band] + 1e-7F);
        pull += weight * across;
        stiffness += weight * radians_per_sample(band) * along;
        noise += 2 * weight * weight * scatter;  // Twice, since the window makes neighbouring bins alike.
    }
    return stiffness > 0 ? std::optional(Lateness{-pull / stiffness, std::sqrt(noise) / stiffness}) : std::nullopt;
}

}  // namespace

void polish(const TrackPair& pair, const PairFit& fit, std::size_t path, std::span<Delay> delays) {
    std::vector<Delay*> own;
    std::vector<Lock> locks;
    for (Delay& delay : delays) {
        if (delay.path != path) continue;
        own.push_back(&delay);
        locks.push_back(fit.lock_at(delay.a_s, delay.epoch));
        locks.back().lag_s += fit.path_constants_s[path] - fit.path_constants_s[fit.main_path];
    }
    FrameComparer comparer(*pair.a, *pair.b);
    const NoiseFloors floors = noise_floors(comparer, locks);
    const auto frame = std::make_unique<Cells>();
    const auto all = std::make_unique<Cells>();
    const auto hear = [&](const Lock& lock) {
        comparer.compare(lock);
        return weigh(comparer.a_bins(), comparer.b_bins(), floors, *frame);
    };
    for (const Lock& lock : locks) {
        hear(lock);
        all->add(*frame);
    }
    for (std::size_t i = 0; i < locks.size(); ++i) {
        const auto late = lateness(*frame, hear(locks[i]), *all);
        if (!late) continue;
        own[i]->lag_s = locks[i].lag_s + late->samples / analysis_rate;
        own[i]->sigma_s = late->sigma / analysis_rate;
    }
}

}  // namespace fieldloom::audio
