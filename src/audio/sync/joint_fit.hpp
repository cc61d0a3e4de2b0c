#pragma once

#include "fieldloom/audio/sync/cuts.hpp"

namespace fieldloom::audio {

struct FittedMap {
    TimeMap map;  ///< Empty for an input that does not reach the reference.
    double sigma_s = 0;
};

/// Puts every input that reaches `reference` on its clock. One solution over all links gives the clocks' shapes,
/// and a second one their offsets, from the direct sound.
std::vector<FittedMap> fit_jointly(std::span<const SyncInput> inputs, std::span<const Link> links, const Blame& blame,
                                   std::size_t reference);

}  // namespace fieldloom::audio
