#pragma once

#include "fieldloom/audio/sync/pair_study.hpp"
#include "fieldloom/audio/sync/synchronise.hpp"

namespace fieldloom::audio {

/// Two inputs that share sound.
struct Link {
    std::size_t a = 0;
    std::size_t b = 0;
    PairStudy study;
};

struct Linking {
    std::vector<Link> links;
    std::vector<std::vector<Candidate>> ambiguities;  ///< By input: places that it fits equally.
};

/// Shorter recordings cannot be told from chance.
inline constexpr double shortest_linkable_s = 2;

/// Finds and studies the pairs that share sound: first enough to join all that can be joined, then the others
/// that overlap. That is every pair of up to seven devices; past that, each gets six partners.
Linking link_inputs(std::span<const SyncInput> inputs);

}  // namespace fieldloom::audio
