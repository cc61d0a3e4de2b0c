#include "fieldloom/audio/live/source_clock.hpp"

#include <algorithm>
#include <cmath>

namespace fieldloom::audio {
namespace {

/// As in ClockFilter: how fast a rate's variance grows, per second.
constexpr double wander = 1e-13;
constexpr double rate_memory_s = 120;
/// However steady they look, the timestamps of two devices creep apart by about this much.
constexpr double least_stamp_sigma_s = 100e-6;
/// A latency that nothing has measured, as after plugging a device in.
constexpr double hidden_latency_sigma_s = 2e-3;

}  // namespace

Lock reversed(const Lock& lock) {
    return {lock.b_s(), -lock.lag_s, -lock.rate / (1 + lock.rate)};
}

Lock chained(const Lock& first, const Lock& second) {
    return {first.a_s, first.lag_s + second.at(first.b_s()).lag_s, first.rate + second.rate + first.rate * second.rate};
}

void SourceClock::stamp(const Lock& prior, double sigma_s) {
    prior_ = prior;
    prior_sigma_s_ = sigma_s;
    if (!stamped_) line_ = {prior.a_s, prior.lag_s, reference_ ? 0 : prior.rate};
    stamped_ = true;
}

void SourceClock::shake() {
    shaken_ = true;
    held_sigma_s_ = hidden_latency_sigma_s;
}

void SourceClock::release() {
    held_ = shaken_ = false;
    held_for_s_ = 0;
}

void SourceClock::follow(const SourceClock& parent, const Lock& to_parent, double sigma_s, double rate_sigma) {
    line_ = chained(to_parent, parent.line_).at(prior_.a_s);
    if (reference_) line_.rate = 0;
    sigma_s_ = held_sigma_s_ = std::hypot(parent.sigma_s_, sigma_s);
    rate_sigma_ = rate_sigma;
    shaken_ = parent.shaken_;
    bias_s_ = line_.lag_s - prior_.lag_s;

    // Later rates are the better ones, so they weigh more until the memory is full.
    const double step_s = held_ ? std::clamp(line_.a_s - last_held_.a_s, 0.0, 1.0) : 1e-3;
    held_for_s_ += step_s;
    const double share = std::min(1.0, step_s / std::min(held_for_s_ / 3, rate_memory_s));
    last_held_ = {line_.a_s, line_.lag_s, last_held_.rate + share * (line_.rate - last_held_.rate)};
    held_ = true;
}

double SourceClock::coasting_sigma_s() const {
    const double span_s = std::abs(prior_.a_s - last_held_.a_s);
    return span_s * std::sqrt(rate_sigma_ * rate_sigma_ + wander * span_s / 3);
}

void SourceClock::stand_alone() {
    if (reference_) {
        line_ = line_.at(prior_.a_s);
        sigma_s_ = shaken_ ? hidden_latency_sigma_s : 0;
    } else if (!held_) {
        line_ = prior_;
        sigma_s_ = std::hypot(prior_sigma_s_, hidden_latency_sigma_s);
    } else {
        const double coasted = std::pow(coasting_sigma_s(), 2);
        const double stamped = prior_sigma_s_ * prior_sigma_s_ + least_stamp_sigma_s * least_stamp_sigma_s;
        const double share = coasted / (coasted + stamped);
        line_ = last_held_.at(prior_.a_s);
        line_.lag_s += share * (prior_.lag_s + bias_s_ - line_.lag_s);
        line_.rate += share * (prior_.rate - line_.rate);
        sigma_s_ = std::sqrt(held_sigma_s_ * held_sigma_s_ + share * stamped);
    }
}

}  // namespace fieldloom::audio
