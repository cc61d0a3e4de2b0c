#pragma once

#include <functional>
#include <span>
#include <vector>

#include "fieldloom/audio/mix/casting.hpp"

namespace fieldloom::audio {

/// Fills the span with a source's samples from `first_sample` on, and with silence where it has none.
using ReadSource = std::function<void(std::size_t source, std::int64_t first_sample, std::span<float> samples)>;

/// For each of `microphones`, whether it is inverted against most of those with which it shares sound. Only
/// agreement can be measured, so in a tie the earliest is taken as right.
std::vector<bool> find_inverted(std::span<const MixSource> sources, std::span<const std::size_t> microphones,
                                int sample_rate, const ReadSource& read);

}  // namespace fieldloom::audio
