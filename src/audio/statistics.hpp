#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace fieldloom::audio {

/// The value that `share` of `values` lie below. There must be at least one.
template <typename Number>
Number quantile(std::vector<Number> values, double share) {
    const auto chosen = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
    std::nth_element(values.begin(), chosen, values.end());
    return *chosen;
}

/// Where the parabola through three equally spaced values peaks, in steps from the middle one.
inline double parabola_peak(double left, double middle, double right) {
    const double curvature = 2 * middle - left - right;
    return curvature > 0 ? std::clamp((right - left) / (2 * curvature), -0.5, 0.5) : 0;
}

/// A circular correlation's value at a lag, which may be negative. Its length is a power of two.
inline float at_lag(std::span<const float> correlation, int lag) {
    return correlation[static_cast<std::size_t>(lag) & (correlation.size() - 1)];
}

/// The lag within `reach` of zero, to a fraction of a step, at which a circular correlation is highest.
inline double highest_lag(std::span<const float> correlation, int reach) {
    int best = 0;
    float height = correlation[0];
    for (int lag = -reach; lag <= reach; ++lag) {
        if (at_lag(correlation, lag) <= height) continue;
        best = lag;
        height = at_lag(correlation, lag);
    }
    return best + parabola_peak(at_lag(correlation, best - 1), height, at_lag(correlation, best + 1));
}

}  // namespace fieldloom::audio
