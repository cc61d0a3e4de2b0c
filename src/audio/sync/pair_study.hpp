#pragma once

#include <optional>

#include "fieldloom/audio/sync/second_look.hpp"

namespace fieldloom::audio {

/// All that two recordings tell of each other.
struct PairStudy {
    std::vector<Delay> delays;
    PairFit fit;
    std::vector<Step> steps;                  ///< `steps[i]` ends epoch `i`.
    std::vector<DirectSound> direct;          ///< By path.
    std::unique_ptr<Transfer> main_transfer;  ///< Of the main path. Null if only the survey heard it.
    double agreement = 0;                     ///< The share of the frames with sound in both that matched.
};

/// Surveys two recordings from a seed, then measures every frame again along the fitted clock, against finished
/// fingerprints. Empty if they prove to share too little.
std::optional<PairStudy> study_pair(const TrackPair& pair, const Seed& seed);

}  // namespace fieldloom::audio
