#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "fieldloom/audio/mix/limiter.hpp"

namespace fieldloom::audio::dsp {

/// Every stage works on this many samples at a time, whatever the caller's blocks are.
constexpr std::size_t step_size = Limiter::chunk;
using Step = std::array<float, step_size>;

/// The power of two, and so the whole number of steps, that is nearest to that time.
inline std::size_t hop_near(double seconds, int sample_rate) {
    return std::max(step_size, std::bit_floor(static_cast<std::size_t>(seconds * sample_rate * 1.42)));
}

/// Adds `in` to `out` at a gain that moves evenly from `from` to `to`.
inline void add_ramped(const Step& in, float from, float to, Step& out) {
    const float slope = (to - from) / step_size;
    for (int i = 0; i < static_cast<int>(step_size); ++i) out[i] += in[i] * (from + slope * (i + 1));
}

/// The plain mean of its first values, and then a moving one.
struct RunningMean {
    float value = 0;
    float count = 0;

    void add(float next, float memory, float weight = 1) {
        count = std::min(count + weight, memory);
        value += (next - value) * weight / count;
    }
};

}  // namespace fieldloom::audio::dsp
