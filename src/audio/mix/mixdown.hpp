#pragma once

#include "fieldloom/audio/mix/plan.hpp"

namespace fieldloom::audio {

/// Far enough under -1 dBTP that the mix stays under it after AAC coding.
constexpr double mix_ceiling_dbtp = -2.5;

/// Of the mix when two channels carry it.
struct Loudness {
    double integrated_lufs = 0;  ///< By ITU-R BS.1770; minus infinity for silence.
    double true_peak_dbtp = 0;
    double gain_db = 0;  ///< What it took, between the faders and the limiter.
};

/// Sums the sources through their faders into `out`, from `first_sample` on. Each step of gain is a ramp of 40 ms
/// centred on its tick. Only open sources are read, and calls may come in any order.
void apply_faders(const MixPlan& plan, const ReadSource& read, std::int64_t first_sample, std::span<float> out);

/// Adds one source's part of that sum to `out`.
void add_through_fader(const MixPlan& plan, std::size_t source, const ReadSource& read, std::int64_t first_sample,
                       std::span<float> out);

/// Gives `write` the finished mono mix of `count` samples from `first_sample` on, block by block: through the faders,
/// at the gain that brings it to the target loudness, and limited. Finding that gain takes a pass or two first.
Loudness mix_down(const MixPlan& plan, const ReadSource& read, std::int64_t first_sample, std::int64_t count,
                  const std::function<void(std::span<const float>)>& write);

}  // namespace fieldloom::audio
