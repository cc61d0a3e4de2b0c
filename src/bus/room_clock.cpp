#include "fieldloom/bus/room_clock.hpp"

#include <algorithm>
#include <cmath>

namespace fieldloom::bus {
namespace {

constexpr double window_s = 0.5;
constexpr double ready_share = 0.9;
// The first frames compile shaders and fill caches, so they tell little.
constexpr std::uint64_t settling_windows = 8;
constexpr double settling_window_s = 0.2;
constexpr double settled_s = 0.008;
constexpr double astray_s = 0.04;
constexpr int patience_windows = 3;
constexpr double response_s = 8;
// Together 5 cents of pitch, which only a change in the pictures' delay calls for. Clocks differ by a tenth of that.
constexpr double most_drift = 0.001;
constexpr double most_slew = 0.002;
static_assert(most_drift + most_slew < most_pace_error);

}  // namespace

bool RoomClock::observe(double room_s, double finished_s) {
    if (windows_ == 0) {
        line_ = {room_s, finished_s, 1};
        window_start_s_ = finished_s;
        windows_ = 1;
        return true;
    }
    lateness_s_.push_back(finished_s - line_.due_at(room_s));
    const bool is_settling = windows_ <= settling_windows;
    const double passed_s = finished_s - window_start_s_;
    if (passed_s < (is_settling ? settling_window_s : window_s)) return false;

    std::ranges::sort(lateness_s_);
    const double late_s = lateness_s_[std::lround(ready_share * static_cast<double>(lateness_s_.size() - 1) - 0.49)];
    const bool is_astray = lateness_s_.front() > astray_s || late_s < -astray_s;
    windows_astray_ = is_astray ? windows_astray_ + 1 : 0;
    line_ = {line_.room_at(finished_s), finished_s, line_.pace};
    if (is_settling ? std::abs(late_s) > settled_s : windows_astray_ >= patience_windows) {
        line_ = {line_.room_s, finished_s + late_s, 1 + drift_};
        windows_astray_ = 0;
        ++steps_;
    } else {
        // Critically damped. While the slew is at its limit, the error is a change of delay and says nothing of drift.
        const double slew = -late_s / response_s;
        if (std::abs(slew) < most_slew) {
            drift_ = std::clamp(drift_ + slew * window_s / (4 * response_s), -most_drift, most_drift);
        }
        line_.pace = 1 + drift_ + std::clamp(slew, -most_slew, most_slew);
    }
    lateness_s_.clear();
    window_start_s_ = finished_s;
    ++windows_;
    return true;
}

}  // namespace fieldloom::bus
