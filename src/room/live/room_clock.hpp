#pragma once

#include "fieldloom/audio/live/clock_fit.hpp"

namespace fieldloom::room {

/// Room time as a function of host time. It follows the reference's timestamps, and coasts while there are none.
class RoomClock {
public:
    RoomClock() = default;
    explicit RoomClock(double start_host_s) : host_to_room_{.device_s = start_host_s} {}

    double room_time_s(double host_s) const { return host_to_room_.room_time_s(host_s); }
    double host_time_s(double room_s) const { return host_to_room_.device_time_s(room_s); }

    /// Puts a device on the timeline, given its fit onto the host's clock.
    audio::ClockFit place(const audio::ClockFit& to_host) const {
        const double drift_ppm = to_host.drift_ppm + host_to_room_.drift_ppm * (1 + to_host.drift_ppm * 1e-6);
        return {to_host.device_s, room_time_s(to_host.room_s), drift_ppm, to_host.uncertainty_s};
    }

    /// From now on room time is that device's time plus `shift_s`.
    void follow(const audio::ClockFit& to_host, double shift_s) {
        host_to_room_ = {to_host.room_s, to_host.device_s + shift_s,
                         -to_host.drift_ppm / (1 + to_host.drift_ppm * 1e-6)};
    }

private:
    audio::ClockFit host_to_room_;
};

}  // namespace fieldloom::room
