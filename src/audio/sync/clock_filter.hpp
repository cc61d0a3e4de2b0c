#pragma once

#include "fieldloom/audio/sync/frame_comparer.hpp"

namespace fieldloom::audio {

/// Follows one clock against another as measurements arrive: a Kalman filter on lag and rate. It learns how much
/// the measurements jitter, so it is quick beside a still talker and slow beside one who sways.
/// Time may run either way.
class ClockFilter {
public:
    explicit ClockFilter(const Lock& start, double lag_sigma_s = 1e-4);

    Lock predict(double a_s) const;
    double lag_sigma_s(double a_s) const;
    /// Whether the measurements jitter as only a moving talker makes them.
    bool sees_sway() const { return jitter_variance_ > 15e-6 * 15e-6; }

    void update(double a_s, double lag_s, double sigma_s);
    /// Moves the lag and keeps the rate, as a dropout does.
    void jump(double by_s);

private:
    Lock state_;
    double lag_variance_;
    double covariance_ = 0;
    double rate_variance_;
    double jitter_variance_ = 1e-10;
    double last_surprise_s_ = 0;
    double mean_rate_;
    int updates_ = 0;
};

}  // namespace fieldloom::audio
