#pragma once

#include <optional>

#include "fieldloom/audio/live/clock_fit.hpp"
#include "fieldloom/audio/sync/clock_filter.hpp"

namespace fieldloom::audio {

/// Fits a device's clock to the host's from timestamps, which may be late by any amount but are hardly ever early.
/// It follows the earliest stamp of each half second. When all stamps move and stay there, the device has lost time
/// without counting it, and the fit steps. It never allocates. Use a new one when the device's counter starts anew.
class TimestampFit {
public:
    /// How long stamps must stay moved: some 0.1 s for a driver's, and 2 s for arrivals over a network.
    explicit TimestampFit(double patience_s) : patience_s_(patience_s) {}

    /// A block or picture at `device_s` was stamped `host_s`. For an arrival, give the block's end.
    void add(double device_s, double host_s);

    /// Onto the host's clock, at the latest stamp. There must have been one.
    ClockFit fit() const;
    /// How often it has stepped.
    int steps() const { return steps_; }

private:
    /// The earliest of some stamps.
    struct Earliest {
        double since_host_s = 0;
        double since_device_s = 0;
        double device_s = 0;
        double lag_s = 0;
        double late_s = 0;
        int count = 0;

        void add(double at_s, double host_s, double by_s);
    };

    double patience_s_;
    std::optional<ClockFilter> filter_;
    Earliest lately_;
    Earliest moved_;
    double returned_s_ = 0;  ///< When a stamp last came about as early as the earliest that moved.
    double latest_s_ = 0;
    double jitter_s_ = 0;
    int updates_ = 0;
    int steps_ = 0;
};

}  // namespace fieldloom::audio
