#pragma once

#include <optional>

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

/// All that two recordings tell of each other.
struct PairStudy {
    std::vector<Delay> delays;
    PairFit fit;
    std::vector<Step> steps;          ///< `steps[i]` ends epoch `i`.
    std::vector<DirectSound> direct;  ///< By path.
    double agreement = 0;             ///< The share of the frames with sound in both that matched.
};

/// Surveys two recordings from a seed, then measures every frame again along the fitted clock, against finished
/// fingerprints. Empty if they prove to share too little.
std::optional<PairStudy> study_pair(const TrackPair& pair, const Seed& seed);

}  // namespace fieldloom::audio
