#pragma once

#include <vector>

#include "fieldloom/bus/layout.hpp"

namespace fieldloom::bus {

/// Learns when each room time is due from when its pictures are finished. The line lies where nine in ten of them are
/// ready, and bends slowly to stay there: a second-order phase-locked loop, fed with one quantile every half second, so
/// that a slow frame does not move it. It steps only while it settles, or if every picture is far off for a while.
class RoomClock {
public:
    /// True if the line has changed.
    bool observe(double room_s, double finished_s);

    const ClockLine& line() const { return line_; }
    /// Positive when room time runs faster than the consumer's clock.
    double drift_ppm() const { return 1e6 * drift_; }
    std::uint64_t steps() const { return steps_; }

private:
    ClockLine line_;
    std::vector<double> lateness_s_;
    double window_start_s_ = 0;
    std::uint64_t windows_ = 0;  ///< Counting the open one.
    int windows_astray_ = 0;
    double drift_ = 0;
    std::uint64_t steps_ = 0;
};

}  // namespace fieldloom::bus
