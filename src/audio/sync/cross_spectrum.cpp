#include "fieldloom/audio/sync/cross_spectrum.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fieldloom/audio/sync/cross_spectrum.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fieldloom::audio::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<float, 16>;
using Vector = hn::Vec<Tag>;
constexpr Tag tag;

HWY_INLINE float total(Vector lanes) {
    return hn::GetLane(hn::SumOfLanes(tag, lanes));
}

HWY_INLINE Vector squared(Vector re, Vector im) {
    return hn::MulAdd(re, re, hn::Mul(im, im));
}

HWY_INLINE void load(std::span<const Complex> bins, std::size_t i, Vector& re, Vector& im) {
    hn::LoadInterleaved2(tag, reinterpret_cast<const float*>(&bins[i]), re, im);
}

HWY_INLINE void times_conjugate(Vector x_re, Vector x_im, Vector y_re, Vector y_im, Vector& re, Vector& im) {
    re = hn::MulAdd(x_re, y_re, hn::Mul(x_im, y_im));
    im = hn::NegMulAdd(x_re, y_im, hn::Mul(x_im, y_re));
}

HWY_INLINE void times_conjugate(const CrossSpectrum& x, const CrossSpectrum& y, std::size_t i, Vector& re, Vector& im) {
    times_conjugate(hn::Load(tag, &x.re[i]), hn::Load(tag, &x.im[i]), hn::Load(tag, &y.re[i]), hn::Load(tag, &y.im[i]),
                    re, im);
}

void make_cross_frame(std::span<const Complex> a, std::span<const Complex> b, Emphasis emphasis, CrossFrame& frame) {
    constexpr float tiny = 1e-17F;
    const Vector saturation = hn::Set(tag, emphasis == Emphasis::even ? 1 : 1.0F / 256);
    const Vector knee = hn::Set(tag, emphasis == Emphasis::even ? 0.25F : 1);
    for (std::size_t band = 0; band < band_count; ++band) {
        const std::size_t first = band * band_size;
        Vector a_sum = hn::Zero(tag);
        Vector b_sum = hn::Zero(tag);
        for (std::size_t i = first; i < first + band_size; i += hn::Lanes(tag)) {
            Vector a_re, a_im, b_re, b_im, re, im;
            load(a, i, a_re, a_im);
            load(b, i, b_re, b_im);
            times_conjugate(b_re, b_im, a_re, a_im, re, im);
            hn::Store(re, tag, &frame.phase.re[i]);
            hn::Store(im, tag, &frame.phase.im[i]);
            hn::Store(squared(a_re, a_im), tag, &frame.a_power[i]);
            hn::Store(squared(b_re, b_im), tag, &frame.b_power[i]);
            a_sum = hn::Add(a_sum, squared(a_re, a_im));
            b_sum = hn::Add(b_sum, squared(b_re, b_im));
        }
        const float a_level = total(a_sum) / band_size + tiny;
        const float b_level = total(b_sum) / band_size + tiny;
        const Vector scale = hn::Set(tag, 1 / std::sqrt(a_level * b_level));
        Vector length = hn::Zero(tag);
        for (std::size_t i = first; i < first + band_size; i += hn::Lanes(tag)) {
            Vector re = hn::Mul(hn::Load(tag, &frame.phase.re[i]), scale);
            Vector im = hn::Mul(hn::Load(tag, &frame.phase.im[i]), scale);
            const Vector limit = hn::ApproximateReciprocalSqrt(hn::MulAdd(squared(re, im), saturation, knee));
            re = hn::Mul(re, limit);
            im = hn::Mul(im, limit);
            hn::Store(re, tag, &frame.phase.re[i]);
            hn::Store(im, tag, &frame.phase.im[i]);
            hn::Store(hn::Mul(hn::Load(tag, &frame.a_power[i]), scale), tag, &frame.a_power[i]);
            hn::Store(hn::Mul(hn::Load(tag, &frame.b_power[i]), scale), tag, &frame.b_power[i]);
            length = hn::Add(length, squared(re, im));
        }
        frame.norm[band] = std::sqrt(total(length)) + 1e-3F;
        frame.level_ratio[band] = b_level / a_level;
    }
}

void remove_delay(const CrossSpectrum& in, double samples, CrossSpectrum& out) {
    const double angle = -2 * std::numbers::pi * samples / frame_size;
    alignas(64) std::array<float, band_size> ramp_re;
    alignas(64) std::array<float, band_size> ramp_im;
    const std::complex<double> per_bin = std::polar(1.0, angle);
    std::complex<double> per_band = 1;
    for (std::size_t i = 0; i < band_size; ++i, per_band *= per_bin) {
        ramp_re[i] = static_cast<float>(per_band.real());
        ramp_im[i] = static_cast<float>(per_band.imag());
    }
    std::complex<double> turn = 1;
    for (std::size_t first = 0; first < bin_count; first += band_size, turn *= per_band) {
        const Vector turn_re = hn::Set(tag, static_cast<float>(turn.real()));
        const Vector turn_im = hn::Set(tag, static_cast<float>(turn.imag()));
        for (std::size_t i = 0; i < band_size; i += hn::Lanes(tag)) {
            Vector re, im;
            times_conjugate(hn::Load(tag, &in.re[first + i]), hn::Load(tag, &in.im[first + i]), turn_re, turn_im, re,
                            im);
            times_conjugate(re, im, hn::Load(tag, &ramp_re[i]), hn::Load(tag, &ramp_im[i]), re, im);
            hn::Store(re, tag, &out.re[first + i]);
            hn::Store(im, tag, &out.im[first + i]);
        }
    }
}

void sum_products(const CrossSpectrum& x, const CrossSpectrum& y, BandSums& sums) {
    for (std::size_t band = 0; band < band_count; ++band) {
        Vector re_sum = hn::Zero(tag);
        Vector im_sum = hn::Zero(tag);
        Vector im_squared = hn::Zero(tag);
        for (std::size_t i = band * band_size; i < (band + 1) * band_size; i += hn::Lanes(tag)) {
            Vector re, im;
            times_conjugate(x, y, i, re, im);
            re_sum = hn::Add(re_sum, re);
            im_sum = hn::Add(im_sum, im);
            im_squared = hn::MulAdd(im, im, im_squared);
        }
        sums.re[band] = total(re_sum);
        sums.im[band] = total(im_sum);
        sums.im_squared[band] = total(im_squared);
    }
}

void write_products(const CrossSpectrum& x, const CrossSpectrum& y, const Bands& scale, std::span<Complex> bins) {
    for (std::size_t i = 0; i < bin_count; i += hn::Lanes(tag)) {
        Vector re, im;
        times_conjugate(x, y, i, re, im);
        const Vector gain = hn::Set(tag, scale[i / band_size]);
        hn::StoreInterleaved2(hn::Mul(re, gain), hn::Mul(im, gain), tag, reinterpret_cast<float*>(&bins[i]));
    }
    std::ranges::fill(bins.subspan(bin_count), Complex{});
}

float stray_correlation(const CrossSpectrum& x, const CrossSpectrum& y, const CrossSpectrum& expected,
                        const Bands& scale) {
    Vector shared = hn::Zero(tag);
    Vector both = hn::Zero(tag);
    for (std::size_t i = 0; i < bin_count; i += hn::Lanes(tag)) {
        Vector re, x_stray, y_stray;
        times_conjugate(x, expected, i, re, x_stray);
        times_conjugate(y, expected, i, re, y_stray);
        const Vector gain = hn::Set(tag, scale[i / band_size]);
        x_stray = hn::Mul(x_stray, gain);
        y_stray = hn::Mul(y_stray, gain);
        shared = hn::MulAdd(x_stray, y_stray, shared);
        both = hn::Add(both, squared(x_stray, y_stray));
    }
    return 2 * total(shared) / (total(both) + 1e-20F);
}

void accumulate(Bins& sum, float keep, const Bands& weight, const Bins& x) {
    for (std::size_t i = 0; i < bin_count; i += hn::Lanes(tag)) {
        const Vector kept = hn::Mul(hn::LoadU(tag, &sum[i]), hn::Set(tag, keep));
        hn::StoreU(hn::MulAdd(hn::LoadU(tag, &x[i]), hn::Set(tag, weight[i / band_size]), kept), tag, &sum[i]);
    }
}

}  // namespace fieldloom::audio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fieldloom::audio {

HWY_EXPORT(make_cross_frame);
HWY_EXPORT(remove_delay);
HWY_EXPORT(sum_products);
HWY_EXPORT(write_products);
HWY_EXPORT(stray_correlation);
HWY_EXPORT(accumulate);

void make_cross_frame(std::span<const Complex> a, std::span<const Complex> b, Emphasis emphasis, CrossFrame& frame) {
    HWY_DYNAMIC_DISPATCH(make_cross_frame)(a, b, emphasis, frame);
}

void remove_delay(const CrossSpectrum& in, double samples, CrossSpectrum& out) {
    HWY_DYNAMIC_DISPATCH(remove_delay)(in, samples, out);
}

BandSums sum_products(const CrossSpectrum& x, const CrossSpectrum& y) {
    BandSums sums;
    HWY_DYNAMIC_DISPATCH(sum_products)(x, y, sums);
    return sums;
}

void write_products(const CrossSpectrum& x, const CrossSpectrum& y, const Bands& scale, std::span<Complex> bins) {
    HWY_DYNAMIC_DISPATCH(write_products)(x, y, scale, bins);
}

float stray_correlation(const CrossSpectrum& x, const CrossSpectrum& y, const CrossSpectrum& expected,
                        const Bands& scale) {
    return HWY_DYNAMIC_DISPATCH(stray_correlation)(x, y, expected, scale);
}

void accumulate(Bins& sum, float keep, const Bands& weight, const Bins& x) {
    HWY_DYNAMIC_DISPATCH(accumulate)(sum, keep, weight, x);
}

}  // namespace fieldloom::audio
#endif
