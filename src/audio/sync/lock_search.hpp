#pragma once

#include "fieldloom/audio/sync/outline_search.hpp"
#include "fieldloom/audio/sync/survey.hpp"

namespace fieldloom::audio {

/// A recording in which to look.
struct Target {
    const AnalysisTrack* track = nullptr;
    const OutlineIndex* index = nullptr;
    /// Targets with one value never overlap, so a probe that fits two of them is ambiguous.
    std::size_t device = 0;
    std::optional<double> expected_lag_s;                          ///< Looked at however it ranks.
    double lag_reach_s = std::numeric_limits<double>::infinity();  ///< Lags further from the expected one are ignored.
};

struct Fit {
    std::size_t target = 0;
    Seed seed;  ///< The source is A and the target B.
};

/// Looks for a probe of `source` in the targets: by outline first, then by waveform, and last by following the
/// lock for some seconds. Returns nothing, the one place that fits, or several that fit equally.
std::vector<Fit> find_fits(const AnalysisTrack& source, const Probe& probe, std::span<const Target> targets);

/// A survey of all that two recordings share, which looks for the lock anew wherever a long break loses it.
Survey survey_whole(const TrackPair& pair, const Seed& seed);

}  // namespace fieldloom::audio
