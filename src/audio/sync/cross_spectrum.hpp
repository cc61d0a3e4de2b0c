#pragma once

#include <array>
#include <numbers>
#include <span>

#include "fieldloom/audio/fft.hpp"
#include "fieldloom/audio/sync/signal.hpp"

namespace fieldloom::audio {

/// Two devices are compared over frames of 0.68 s: long enough to hold a room's echoes, so that what separates
/// the two is one complex gain for each bin.
inline constexpr std::size_t frame_size = 16384;
inline constexpr double frame_s = frame_size / analysis_rate;
inline constexpr double hop_s = frame_s / 2;

/// Levels, noise and weights are judged for bands of 47 Hz, up to 9.75 kHz, where the resampler is still flat.
inline constexpr std::size_t band_size = 32;
inline constexpr std::size_t band_count = 208;
inline constexpr std::size_t bin_count = band_size * band_count;

/// At the middle of a band.
constexpr float radians_per_sample(std::size_t band) {
    return static_cast<float>(2 * std::numbers::pi * ((band + 0.5) * band_size - 0.5) / frame_size);
}

using Bands = std::array<float, band_count>;
using Bins = std::array<float, bin_count>;

/// The phase of device B against device A in each bin. B hearing a sound later makes the phase fall.
struct CrossSpectrum {
    alignas(64) Bins re{};
    alignas(64) Bins im{};
};

/// Two devices' spectra for the same moment.
struct CrossFrame {
    /// Of magnitude near 1 at its band's mean power; see Emphasis.
    CrossSpectrum phase;
    alignas(64) Bins a_power;  ///< Both are divided by the geometric mean of the two devices' band levels.
    alignas(64) Bins b_power;
    Bands norm;         ///< The length of `phase`.
    Bands level_ratio;  ///< B's power over A's.
};

/// Sums over each band of a product of spectra.
struct BandSums {
    Bands re;
    Bands im;
    Bands im_squared;
};

/// How much more a strong bin counts than a middling one.
enum class Emphasis {
    even,    ///< Hardly more, so that a few tones cannot fake a match. For finding.
    strong,  ///< Up to 16 times, since its phase is surer. For measuring.
};

void make_cross_frame(std::span<const Complex> a, std::span<const Complex> b, Emphasis emphasis, CrossFrame& frame);

/// Takes `samples` of delay out of `in`. `out` may be `in`.
void remove_delay(const CrossSpectrum& in, double samples, CrossSpectrum& out);

/// Sums `x` times the conjugate of `y`.
BandSums sum_products(const CrossSpectrum& x, const CrossSpectrum& y);

/// Writes `x` times the conjugate of `y`, scaled for each band, as input for an inverse transform.
void write_products(const CrossSpectrum& x, const CrossSpectrum& y, const Bands& scale, std::span<Complex> bins);

/// How alike two frames stray in phase from `expected`, from -1 to 1.
float stray_correlation(const CrossSpectrum& x, const CrossSpectrum& y, const CrossSpectrum& expected,
                        const Bands& scale);

/// Sets `sum` to `keep` times itself plus `weight` times `x`.
void accumulate(Bins& sum, float keep, const Bands& weight, const Bins& x);

}  // namespace fieldloom::audio
