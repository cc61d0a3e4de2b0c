#pragma once

#include "fieldloom/audio/sync/pair_fit.hpp"
#include "fieldloom/audio/sync/survey.hpp"

namespace fieldloom::audio {

/// Measures the delays of one still talker's path once more, as precisely as the devices' noise allows. `fit` must
/// already be good to a few microseconds. The path keeps its constant.
///
/// Each cell of each frame counts by its signal-to-noise ratio (after Knapp and Carter's maximum-likelihood weights,
/// 1976), judged from magnitudes alone, and a frame is held against the sum of the other frames. Weights that heed
/// the phase, or a fingerprint that holds the frame, would each draw a faint frame toward where it already lay.
void polish(const TrackPair& pair, const PairFit& fit, std::size_t path, std::span<Delay> delays);

}  // namespace fieldloom::audio
