#include "fieldloom/audio/sync/clock_filter.hpp"

#include <algorithm>
#include <cmath>

namespace fieldloom::audio {
namespace {

/// How fast the rate's variance grows, per second: 0.3 ppm after one.
constexpr double wander = 1e-13;
/// Sway is alike over several frames, so each tells less than its jitter suggests.
constexpr double frames_per_sway = 8;
/// Past this, the rate of the moment says less than the long-run rate does.
constexpr double coasting_s = 3;
constexpr double highest_rate = 3e-3;

}  // namespace

// A high rate measured over a few seconds may well be the talker leaning.
ClockFilter::ClockFilter(const Lock& start, double lag_sigma_s)
    : state_(start),
      lag_variance_(lag_sigma_s * lag_sigma_s),
      rate_variance_(1e-8 + start.rate * start.rate),
      mean_rate_(start.rate) {}

Lock ClockFilter::predict(double a_s) const {
    const double rate = std::abs(a_s - state_.a_s) > coasting_s ? mean_rate_ : state_.rate;
    return Lock{state_.a_s, state_.lag_s, rate}.at(a_s);
}

double ClockFilter::lag_sigma_s(double a_s) const {
    const double span_s = std::abs(a_s - state_.a_s);
    return std::sqrt(lag_variance_ + span_s * span_s * (rate_variance_ + wander * span_s / 3));
}

void ClockFilter::update(double a_s, double lag_s, double sigma_s) {
    const double step_s = a_s - state_.a_s;
    const double growth = wander * std::abs(step_s);
    state_ = predict(a_s);
    lag_variance_ += step_s * (2 * covariance_ + step_s * (rate_variance_ + growth / 3));
    covariance_ += step_s * (rate_variance_ + growth / 2);
    rate_variance_ += growth;

    const double surprise_s = lag_s - state_.lag_s;
    if (updates_ > 0) jitter_variance_ += 0.1 * (std::pow(surprise_s - last_surprise_s_, 2) / 2 - jitter_variance_);
    const double total = lag_variance_ + sigma_s * sigma_s + frames_per_sway * jitter_variance_;
    const double lag_gain = lag_variance_ / total;
    const double rate_gain = covariance_ / total;
    state_.lag_s += lag_gain * surprise_s;
    state_.rate = std::clamp(state_.rate + rate_gain * surprise_s, -highest_rate, highest_rate);
    rate_variance_ -= rate_gain * covariance_;
    covariance_ *= 1 - lag_gain;
    lag_variance_ *= 1 - lag_gain;
    last_surprise_s_ = lag_s - state_.lag_s;

    // Later rates are the better ones, so they weigh more until the mean spans some ten minutes.
    mean_rate_ += (state_.rate - mean_rate_) * std::max(2.0 / (++updates_ + 1), 1.0 / 2000);
}

void ClockFilter::jump(double by_s) {
    state_.lag_s += by_s;
    lag_variance_ += 1e-8;
}

}  // namespace fieldloom::audio
