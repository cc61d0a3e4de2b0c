#pragma once

#include <map>

#include "fieldloom/audio/sync/direct_sound.hpp"
#include "fieldloom/audio/sync/pair_fit.hpp"
#include "fieldloom/audio/sync/survey.hpp"

namespace fieldloom::audio {

/// A jump in the lag between two epochs, all in A's time.
struct Step {
    double size_s = 0;      ///< Negative when B lost time, positive when A did.
    double splice_s = 0;    ///< Until here the earlier lag holds.
    double earliest_s = 0;  ///< It cannot have been outside these two.
    double latest_s = 0;
    bool replayed = false;
};

struct PathTally {
    Transfer transfer;
    double restlessness = 0;  ///< Summed over `judged` frames; see AcousticPath::restlessness.
    int judged = 0;
};

struct SecondLook {
    std::vector<Delay> delays;  ///< In order of epoch and time, with some in every epoch.
    std::map<std::size_t, PathTally> tallies;
};

/// Measures every frame of a survey again, along a fitted clock and against finished fingerprints, on all cores.
/// This is what files allow and live devices do not.
SecondLook look_again(const TrackPair& pair, const Survey& survey, const PairFit& fit, const std::vector<Step>& steps);

}  // namespace fieldloom::audio
