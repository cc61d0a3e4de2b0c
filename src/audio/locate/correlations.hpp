#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "fieldloom/audio/locate/array.hpp"
#include "fieldloom/audio/statistics.hpp"

namespace fieldloom::audio {

/// Each pair's cross-correlation, over the lags that the array allows and a few more.
class Correlations {
public:
    struct Peak {
        double lag_s = 0;
        float height = 0;
    };

    Correlations() = default;
    Correlations(const Array& array, double step_s, double margin_s)
        : steps_a_second_(1 / step_s),
          reach_(static_cast<int>((array.aperture_m() / array.sound_m_s() + margin_s) / step_s) + 2),
          values_(array.pairs().size() * lags()) {}

    double step_s() const { return 1 / steps_a_second_; }
    /// Index `reach` is the lag of 0.
    int reach() const { return reach_; }
    std::size_t lags() const { return 2 * static_cast<std::size_t>(reach_) + 1; }
    std::span<float> values() { return values_; }
    std::span<const float> values() const { return values_; }
    std::span<float> of(std::size_t pair) { return values().subspan(pair * lags(), lags()); }
    std::span<const float> of(std::size_t pair) const { return values().subspan(pair * lags(), lags()); }

    /// The nearest that has a neighbour on each side.
    std::size_t index(double lag_s) const {
        return static_cast<std::size_t>(std::clamp(lag_s * steps_a_second_ + reach_ + 0.5, 1.0, 2.0 * reach_ - 1));
    }

    float at(std::size_t pair, double lag_s) const { return between(pair, index(lag_s), lag_s); }

    /// The highest point within `slack_s` of a lag.
    Peak peak_near(std::size_t pair, double lag_s, double slack_s) const {
        const std::span<const float> curve = of(pair);
        const float* top = std::max_element(&curve[index(lag_s - slack_s)], &curve[index(lag_s + slack_s)] + 1);
        const auto best = static_cast<std::size_t>(top - curve.data());
        const double found_s = (static_cast<double>(best) - reach_ + parabola_peak(top[-1], *top, top[1])) * step_s();
        return {found_s, between(pair, best, found_s)};
    }

private:
    float between(std::size_t pair, std::size_t nearest, double lag_s) const {
        const float* y = &of(pair)[nearest];
        const auto t =
            static_cast<float>(std::clamp(lag_s * steps_a_second_ + reach_ - static_cast<double>(nearest), -1.0, 1.0));
        return y[0] + t / 2 * (y[1] - y[-1] + t * (y[1] + y[-1] - 2 * y[0]));
    }

    double steps_a_second_ = 1;
    int reach_ = 0;
    std::vector<float> values_;
};

}  // namespace fieldloom::audio
