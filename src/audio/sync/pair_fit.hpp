#pragma once

#include "fieldloom/audio/sync/clock_solver.hpp"
#include "fieldloom/audio/sync/delay_tracker.hpp"

namespace fieldloom::audio {

/// The delays between two devices, parted into a clock and the talkers' paths.
struct PairFit {
    ClockCurve clock;  ///< Over A's time, with a segment for each epoch.
    std::vector<double> path_constants_s;
    std::size_t main_path = 0;
    Wander wander;
    bool swaying = false;          ///< The talkers moved, so only slow changes were put down to the clock.
    std::vector<double> sigmas_s;  ///< What each delay is worth to a clock, given noise, sway and outliers.

    /// Along the main path.
    Lock lock_at(double a_s, std::size_t epoch) const;
    /// The lag's change on entering `epoch`.
    double step_s(std::size_t epoch) const {
        return clock.segment_offsets_s[epoch] - clock.segment_offsets_s[epoch - 1];
    }
};

/// Chooses how much the clock wanders by the evidence for each amount, with a straight line favoured.
/// `delays` are in time order, and there is at least one. `moving` says for each path whether its fingerprint
/// changed while it was heard, and may be empty.
PairFit fit_pair(std::span<const Delay> delays, const std::vector<bool>& moving);

}  // namespace fieldloom::audio
