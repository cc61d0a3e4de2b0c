#pragma once

#include <vector>

#include "fieldloom/audio/sync/outline.hpp"

namespace fieldloom::audio {

/// A stretch of one recording to look for in others.
struct Probe {
    static constexpr double longest_s = 12;
    double start_s = 0;
    double end_s = 0;
};

/// Up to `count` stretches with sound between two times, the most telling first. The two ends come early,
/// since recordings that only partly overlap share an end.
std::vector<Probe> choose_probes(const Outline& outline, double from_s, double to_s, std::size_t count);

/// A place where a probe's onsets resemble a recording's.
struct Resemblance {
    double lag_s = 0;  ///< The recording's time less the probe's.
    float score = 0;   ///< A normalised correlation.
};

/// A probe, transformed once for any number of searches.
struct ProbePattern {
    ProbePattern(const Outline& outline, const Probe& probe);

    std::int64_t first_step;
    std::int64_t steps;
    std::vector<Complex> spectra;
    double energy = 1;
};

/// A recording's outline, transformed once for any number of searches. Threads may share one.
class OutlineIndex {
public:
    explicit OutlineIndex(const Outline& outline);

    /// Every local best that is worth a closer look, in no order.
    std::vector<Resemblance> search(const ProbePattern& pattern) const;

private:
    const Outline* outline_;
    std::vector<std::vector<Complex>> blocks_;
};

}  // namespace fieldloom::audio
