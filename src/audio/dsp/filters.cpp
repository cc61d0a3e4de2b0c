#include "fieldloom/audio/dsp/filters.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "fieldloom/core/error.hpp"

namespace fieldloom::audio::dsp {
namespace {

constexpr double pi = std::numbers::pi;
constexpr double lowest_band_hz = 62.5;
constexpr int points_per_octave = 12;

/// The bilinear transform of (high s² + middle s / q + low) / (s² + s / q + 1), with s = j at `hz`.
Biquad section(double hz, double q, double high, double middle, double low, int sample_rate) {
    const double k = std::tan(pi * hz / sample_rate);
    const double scale = 1 / (1 + k / q + k * k);
    return {(high + middle * k / q + low * k * k) * scale, 2 * (low * k * k - high) * scale,
            (high - middle * k / q + low * k * k) * scale, 2 * (k * k - 1) * scale, (1 - k / q + k * k) * scale};
}

/// About an octave wide, also near the Nyquist rate, where the transform squeezes it.
Biquad bell(double hz, double db, int sample_rate) {
    const double turn = 2 * pi * hz / sample_rate;
    const double gain = std::pow(10, db / 20);
    return section(hz, 1.4 * std::sin(turn) / turn * std::sqrt(gain), 1, gain, 1, sample_rate);
}

double gain_db(const Biquad& filter, double hz, int sample_rate) {
    const auto z = std::polar(1.0, -2 * pi * hz / sample_rate);
    return 10 * std::log10(std::norm(filter.b0 + z * (filter.b1 + z * filter.b2)) /
                           std::norm(1.0 + z * (filter.a1 + z * filter.a2)));
}

/// The response's mean power around `hz`, in decibels, so that a narrow notch counts for little.
double smoothed_db(std::span<const ResponsePoint> response, double hz) {
    const auto between_points = [&](double at_hz) {
        const auto above = std::ranges::lower_bound(response, at_hz, {}, &ResponsePoint::hz);
        if (above == response.begin()) return above->db;
        const ResponsePoint& below = *std::prev(above);
        if (above == response.end()) return below.db;
        return std::lerp(below.db, above->db, std::log(at_hz / below.hz) / std::log(above->hz / below.hz));
    };
    constexpr int reach = 16;
    double power = 0;
    for (int i = -reach; i <= reach; ++i) power += std::pow(10, between_points(hz * std::exp2(i / (6.0 * reach))) / 10);
    return 10 * std::log10(power / (2 * reach + 1));
}

std::vector<ResponsePoint> wanted_gains(std::span<const ResponsePoint> response, int sample_rate) {
    std::vector<ResponsePoint> wanted;
    double speech_db = 0;
    int speech_points = 0;
    for (int point = 0;; ++point) {
        const double hz = lowest_band_hz / 2 * std::exp2(static_cast<double>(point) / points_per_octave);
        if (hz > std::min(20'000.0, 0.47 * sample_rate)) break;
        wanted.push_back({hz, -smoothed_db(response, hz)});
        if (hz < 200 || hz > 4000) continue;
        speech_db += wanted.back().db;
        ++speech_points;
    }
    for (ResponsePoint& point : wanted) {
        const double octaves_out =
            std::log2(std::max({1.0, response.front().hz / point.hz, point.hz / response.back().hz}));
        point.db = std::clamp(point.db - speech_db / speech_points, -most_correction_cut_db, most_correction_boost_db) *
                   std::max(0.0, 1 - octaves_out);
    }
    return wanted;
}

}  // namespace

void Cascade::process(std::span<float> samples) noexcept {
    if (sections_.empty()) return;
    for (float& sample : samples) {
        double x = sample;
        for (Biquad& s : sections_) {
            const double y = s.b0 * x + s.z1;
            s.z1 = s.b1 * x + s.z2 - s.a1 * y;
            s.z2 = s.b2 * x - s.a2 * y;
            x = y;
        }
        sample = static_cast<float>(x);
    }
    // In silence the state would sink into subnormal numbers, which are slow.
    for (Biquad& s : sections_) {
        if (std::abs(s.z1) + std::abs(s.z2) < 1e-15) s.z1 = s.z2 = 0;
    }
}

Cascade correction_for(std::span<const ResponsePoint> response, int sample_rate) {
    if (response.empty()) return Cascade();
    double last_hz = 0;
    for (const ResponsePoint& point : response) {
        if (!(point.hz > last_hz && std::isfinite(point.hz) && std::abs(point.db) < 1000)) {
            throw core::BadInput("a response needs finite levels at frequencies that rise from above 0 Hz");
        }
        last_hz = point.hz;
    }
    std::vector<ResponsePoint> missing = wanted_gains(response, sample_rate);

    // Least squares by coordinate descent. The bells overlap, and a little damping keeps neighbours from fighting.
    constexpr double damping = 0.01;
    constexpr int sweeps = 30;
    std::vector<ResponsePoint> bands;
    for (int band = 0; lowest_band_hz * std::exp2(band / 2.0) < missing.back().hz; ++band) {
        bands.push_back({lowest_band_hz * std::exp2(band / 2.0), 0});
    }
    for (int sweep = 0; sweep < sweeps; ++sweep) {
        for (ResponsePoint& band : bands) {
            const Biquad unit = bell(band.hz, 1, sample_rate);
            double pull = -damping * band.db;
            double weight = damping;
            for (const ResponsePoint& point : missing) {
                const double share = gain_db(unit, point.hz, sample_rate);
                pull += share * point.db;
                weight += share * share;
            }
            const Biquad before = bell(band.hz, band.db, sample_rate);
            band.db += pull / weight;
            const Biquad after = bell(band.hz, band.db, sample_rate);
            for (ResponsePoint& point : missing) {
                point.db -= gain_db(after, point.hz, sample_rate) - gain_db(before, point.hz, sample_rate);
            }
        }
    }
    std::vector<Biquad> sections;
    for (const ResponsePoint& band : bands) {
        if (std::abs(band.db) > 0.02) sections.push_back(bell(band.hz, band.db, sample_rate));
    }
    return Cascade(std::move(sections));
}

Cascade k_weighting(int sample_rate) {
    const double shelf = std::pow(10, 4.0 / 20);
    return Cascade({section(1682, 0.7072, shelf, std::sqrt(shelf), 1, sample_rate),
                    section(38.14, 0.5003, 1.005, 0, 0, sample_rate)});
}

Cascade low_pass(double hz, int sample_rate) {
    const auto pole_pair = [&](int k) {
        return section(hz, 0.5 / std::cos(pi * (2 * k + 1) / 16), 0, 0, 1, sample_rate);
    };
    return Cascade({pole_pair(0), pole_pair(1), pole_pair(2), pole_pair(3)});
}

Cascade dc_blocker(int sample_rate) {
    return Cascade({section(10, 0.7071, 1, 0, 0, sample_rate)});
}

}  // namespace fieldloom::audio::dsp
