#pragma once

namespace fieldloom::audio {

/// Maps a device's time, its counter over its nominal rate, onto another clock near one moment.
struct ClockFit {
    double device_s = 0;
    double room_s = 0;         ///< The other clock at `device_s`.
    double drift_ppm = 0;      ///< Positive when the device runs fast.
    double uncertainty_s = 0;  ///< One standard deviation.

    double room_time_s(double at_device_s) const { return room_s + (at_device_s - device_s) / (1 + drift_ppm * 1e-6); }
    double device_time_s(double at_room_s) const { return device_s + (at_room_s - room_s) * (1 + drift_ppm * 1e-6); }
};

}  // namespace fieldloom::audio
