#include "fieldloom/audio/mix/limiter.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace fieldloom::audio {
namespace {

constexpr int taps = 24;
using Kernel = std::array<float, taps>;
using Chunk = std::array<float, Limiter::chunk>;

/// Hann-windowed sincs for the points a quarter, a half and three quarters of the way to the next sample.
const auto kernels = [] {
    std::array<Kernel, 3> result{};
    for (std::size_t phase = 0; phase < result.size(); ++phase) {
        for (int tap = 0; tap < taps; ++tap) {
            const double x = std::numbers::pi * (tap + 1 - 0.5 * taps - 0.25 * (phase + 1.0));
            result[phase][tap] = static_cast<float>(std::sin(x) / x * std::pow(std::cos(x / taps), 2));
        }
    }
    return result;
}();

float largest(const float* samples) {
    // Lane by lane, which the compiler can vectorise.
    std::array<float, 4> lanes{};
    for (std::size_t i = 0; i < Limiter::chunk; i += lanes.size()) {
        for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
            const float size = std::abs(samples[i + lane]);
            lanes[lane] = size > lanes[lane] ? size : lanes[lane];
        }
    }
    return std::ranges::max(lanes);
}

/// Of the chunk at `samples`, which must have a chunk on either side. Exact only if it may reach `of_interest`.
float true_peak(const float* samples, float of_interest) {
    float peak = largest(samples);
    if (2 * std::max(peak, std::abs(samples[Limiter::chunk])) < of_interest) return peak;
    for (const Kernel& kernel : kernels) {
        Chunk between{};
        for (int tap = 0; tap < taps; ++tap) {
            const float* from = samples + tap + 1 - taps / 2;
            for (std::size_t i = 0; i < between.size(); ++i) between[i] += kernel[tap] * from[i];
        }
        peak = std::max(peak, largest(between.data()));
    }
    return peak;
}

template <std::size_t Size>
void shift_in(std::array<float, Size>& values, float newest) {
    std::shift_left(values.begin(), values.end(), 1);
    values.back() = newest;
}

}  // namespace

Limiter::Limiter(int sample_rate, float ceiling, std::size_t channels)
    : ceiling_(ceiling), recovery_(chunk / (0.06F * sample_rate)), delayed_(channels) {
    allowed_.fill(1);
}

void Limiter::process(std::span<const std::span<float>> channels) {
    for (std::size_t at = 0; at < channels.front().size(); at += chunk) {
        float highest = 0;
        for (std::size_t channel = 0; channel < channels.size(); ++channel) {
            auto& delayed = delayed_[channel];
            std::shift_left(delayed.begin(), delayed.end(), chunk);
            std::copy_n(&channels[channel][at], chunk, &delayed[latency]);
            highest = std::max(highest, true_peak(&delayed[latency - chunk], ceiling_));
        }
        // The mean of the last few allowances is low enough for every chunk that all of them looked at: the one that
        // leaves now and the next.
        shift_in(peaks_, highest);
        const float needed = ceiling_ / std::max(ceiling_, std::ranges::max(peaks_));
        shift_in(allowed_, std::min(needed, allowed_.back() + (1 - allowed_.back()) * recovery_));
        const float gain = std::reduce(allowed_.begin(), allowed_.end()) / attack_chunks;

        const float slope = (gain - gain_) / chunk;
        for (std::size_t channel = 0; channel < channels.size(); ++channel) {
            Chunk out;
            for (int i = 0; i < static_cast<int>(chunk); ++i) out[i] = delayed_[channel][i] * (gain_ + slope * i);
            std::ranges::copy(out, &channels[channel][at]);
        }
        peak_ = std::max(peak_, peaks_.front() * std::max(gain, gain_));
        gain_ = gain;
    }
}

}  // namespace fieldloom::audio
