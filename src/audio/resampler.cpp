#include "fieldloom/audio/resampler.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstdint>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fieldloom/audio/resampler.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fieldloom::audio::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr int phase_bits = 8;
constexpr int fraction_bits = 40;

// Positions are fixed-point, which splits them into sample, phase and blend with two shifts.
void convolve(const float* table, int taps, const float* in, std::uint64_t at, std::uint64_t step,
              std::span<float> out) {
    const hn::CappedTag<float, 16> lanes;
    const int width = static_cast<int>(hn::Lanes(lanes));
    constexpr int blend_bits = fraction_bits - phase_bits;
    const auto products = [&](std::uint64_t position) HWY_ATTR {
        const float* samples = in + (position >> fraction_bits);
        const float* row = table + ((position >> blend_bits) & ((1U << phase_bits) - 1)) * 2 * taps;
        auto level = hn::Zero(lanes);
        auto slope = hn::Zero(lanes);
        for (int tap = 0; tap < taps; tap += width) {
            const auto x = hn::LoadU(lanes, samples + tap);
            level = hn::MulAdd(x, hn::LoadU(lanes, row + tap), level);
            slope = hn::MulAdd(x, hn::LoadU(lanes, row + taps + tap), slope);
        }
        const float blend = static_cast<float>(static_cast<std::uint32_t>(position)) * 0x1p-32F;
        return hn::MulAdd(slope, hn::Set(lanes, blend), level);
    };
    for (float& sample : out) {
        sample = hn::GetLane(hn::SumOfLanes(lanes, products(at)));
        at += step;
    }
}

}  // namespace fieldloom::audio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fieldloom::audio {
namespace {

using HWY_NAMESPACE::fraction_bits;
constexpr int phases = 1 << HWY_NAMESPACE::phase_bits;

HWY_EXPORT(convolve);

/// By its power series, which is many times quicker than std::cyl_bessel_i.
double bessel_i0(double x) {
    double sum = 1;
    double term = 1;
    for (int k = 1; term > 1e-12 * sum; ++k) {
        term *= x * x / (4 * k * k);
        sum += term;
    }
    return sum;
}

double kaiser_sinc(double offset, double cutoff, int taps) {
    constexpr double beta = 9;
    static const double window_peak = bessel_i0(beta);
    const double inside = std::max(0.0, 1 - std::pow(2 * offset / taps, 2));
    const double angle = std::numbers::pi * offset * cutoff;
    const double sinc = angle == 0 ? 1 : std::sin(angle) / angle;
    return cutoff * sinc * bessel_i0(beta * std::sqrt(inside)) / window_peak;
}

std::uint64_t to_fixed(double samples) {
    return std::llround(std::ldexp(samples, fraction_bits));
}

}  // namespace

Resampler::Resampler(int zero_crossings, double step) {
    const double stretch = step > 1.01 ? step : 1;  // Clock drift alone is no reason to filter.
    taps_ = 16 * static_cast<int>(std::ceil(zero_crossings * stretch / 16));
    table_.resize(2 * phases * taps_);
    for (int tap = 0; tap < taps_; ++tap) {
        const int offset = tap + 1 - reach();
        double value = kaiser_sinc(offset, 1 / stretch, taps_);
        for (int phase = 0; phase < phases; ++phase) {
            const double next = kaiser_sinc(offset - (phase + 1.0) / phases, 1 / stretch, taps_);
            table_[2 * phase * taps_ + tap] = static_cast<float>(value);
            table_[(2 * phase + 1) * taps_ + tap] = static_cast<float>(next - value);
            value = next;
        }
    }
}

void Resampler::read(std::span<const float> in, double position, double step, std::span<float> out) const {
    const double first = position + 1 - reach();
    assert(first >= 0 && first + step * (std::ssize(out) - 1) + taps_ <= std::ssize(in) + 1);
    const auto whole = static_cast<std::size_t>(first);
    HWY_DYNAMIC_DISPATCH(convolve)
    (table_.data(), taps_, &in[whole], to_fixed(first - static_cast<double>(whole)), to_fixed(step), out);
}

}  // namespace fieldloom::audio
#endif
