#pragma once

#include <functional>
#include <limits>

#include "fieldloom/audio/sync/analysis_track.hpp"
#include "fieldloom/audio/sync/delay_tracker.hpp"

namespace fieldloom::audio {

/// Two recordings to compare. Times and frames are A's.
struct TrackPair {
    const AnalysisTrack* a = nullptr;
    const AnalysisTrack* b = nullptr;

    /// Whether enough of the frame at `lock` lies inside both.
    bool holds(const Lock& lock) const;
};

/// What the tracker found along two recordings.
struct Survey {
    std::vector<Delay> delays;                         ///< In time order, with epochs that count up from 0.
    std::vector<std::unique_ptr<AcousticPath>> paths;  ///< By Delay::path, with nulls for those that no delay uses.
    int heard = 0;                                     ///< Frames in which both had sound.
    int agreed = 0;                                    ///< Those of them that matched.

    /// Whether at least `share` of the frames matched, and more than a word or two said twice would explain.
    bool agrees_in(double share) const;
    double agreement() const { return heard > 0 ? static_cast<double>(agreed) / heard : 0; }
};

struct SurveyPlan {
    double from_s = 0;
    double to_s = std::numeric_limits<double>::infinity();
    /// Called when the lock has been gone for a while, with the last good one and where the tracker now stands.
    /// May return a lock from which to go on.
    std::function<std::optional<Lock>(const Lock& last, const Lock& now)> find_again;
};

/// Runs the tracker forwards from a seed, then backwards from it.
Survey survey(const TrackPair& pair, const Seed& seed, const SurveyPlan& plan);

}  // namespace fieldloom::audio
