#include "fieldloom/audio/live/timestamp_fit.hpp"

#include <algorithm>
#include <cmath>

namespace fieldloom::audio {
namespace {

constexpr double batch_s = 0.5;
/// USB loses whole milliseconds.
constexpr double least_step_s = 0.7e-3;
constexpr double least_jitter_s = 2e-6;
/// Until then the jitter is a guess, and no step is believed.
constexpr int settling_batches = 3;

}  // namespace

void TimestampFit::Earliest::add(double at_s, double host_s, double by_s) {
    if (count++ == 0) {
        since_host_s = host_s;
        since_device_s = at_s;
    }
    if (count > 1 && by_s >= late_s) return;
    device_s = at_s;
    lag_s = host_s - at_s;
    late_s = by_s;
}

void TimestampFit::add(double device_s, double host_s) {
    latest_s_ = device_s;
    if (updates_ == 0) {
        const bool first = lately_.count == 0;
        lately_.add(device_s, host_s, host_s - device_s);
        // The earliest of many stamps jitters far less than they do.
        if (!first) jitter_s_ += ((host_s - device_s - lately_.lag_s) / 4 - jitter_s_) / (lately_.count - 1);
        filter_.emplace(Lock{lately_.device_s, lately_.lag_s, 0}, jitter_s_ + least_jitter_s);
        if (host_s - lately_.since_host_s < batch_s) return;
        updates_ = 1;
        lately_ = {};
        return;
    }

    const double late_s = host_s - device_s - filter_->predict(device_s).lag_s;
    const double limit_s = least_step_s + 6 * jitter_s_ + 4 * filter_->lag_sigma_s(device_s);
    if (std::abs(late_s) > limit_s) {
        if (moved_.count > 0 && (late_s > 0) != (moved_.late_s > 0)) moved_ = {};
        // Stamps of a backlog, whether it grows or drains, do not keep coming back to one lateness.
        const bool strayed = late_s < moved_.late_s - limit_s || device_s - returned_s_ > patience_s_ / 2;
        if (strayed) moved_ = {};
        moved_.add(device_s, host_s, late_s);
        if (late_s > moved_.late_s + limit_s) return;
        returned_s_ = device_s;
        if (moved_.count < 3 || std::min(host_s - moved_.since_host_s, device_s - moved_.since_device_s) < patience_s_)
            return;
        filter_->jump(moved_.late_s);
        steps_ += updates_ >= settling_batches ? 1 : 0;
        lately_ = moved_ = {};
        return;
    }
    moved_ = {};
    lately_.add(device_s, host_s, late_s);
    if (host_s - lately_.since_host_s < batch_s) return;
    ++updates_;
    jitter_s_ += (std::abs(lately_.late_s) - jitter_s_) / std::min(updates_, 20);
    filter_->update(lately_.device_s, lately_.lag_s, 2 * jitter_s_ + least_jitter_s);
    lately_ = {};
}

ClockFit TimestampFit::fit() const {
    const Lock lock = filter_->predict(latest_s_);
    return {latest_s_, lock.b_s(), -1e6 * lock.rate / (1 + lock.rate), filter_->lag_sigma_s(latest_s_)};
}

}  // namespace fieldloom::audio
