#include "fieldloom/audio/sync/direct_sound.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <atomic>
#include <string>
#include <unistd.h>

#include "fieldloom/audio/sync/statistics.hpp"

namespace fieldloom::audio {

void Transfer::add(const CrossSpectrum& aligned, const CrossFrame& frame, const Bands& frame_weight) {
    accumulate(phase.re, 1, frame_weight, aligned.re);
    accumulate(phase.im, 1, frame_weight, aligned.im);
    accumulate(a_power, 1, frame_weight, frame.a_power);
    accumulate(b_power, 1, frame_weight, frame.b_power);
    std::ranges::transform(weight, frame_weight, weight.begin(), std::plus{});
}

void Transfer::add(const Transfer& other) {
    Bands ones;
    ones.fill(1);
    accumulate(phase.re, 1, ones, other.phase.re);
    accumulate(phase.im, 1, ones, other.phase.im);
    accumulate(a_power, 1, ones, other.a_power);
    accumulate(b_power, 1, ones, other.b_power);
    std::ranges::transform(weight, other.weight, weight.begin(), std::plus{});
}

DirectSound find_direct_sound(const Transfer& transfer) {
    RealFft fft(frame_size);
    std::ranges::fill(fft.bins(), Complex{});
    for (std::size_t i = 0; i < bin_count; ++i) fft.bins()[i] = Complex(transfer.phase.re[i], transfer.phase.im[i]) / (transfer.weight[i / band_size] + 1e-9F);
    fft.inverse();
    for (float& x : fft.samples()) x = std::abs(x);
    return {highest_lag(fft.samples(), 2000) / analysis_rate, 1e-6};
}

}  // namespace fieldloom::audio
