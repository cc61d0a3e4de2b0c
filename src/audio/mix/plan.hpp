#pragma once

#include <vector>

#include "fieldloom/audio/mix/polarity.hpp"
#include "fieldloom/audio/mix/speech.hpp"

namespace fieldloom::audio {

constexpr double mix_loudness_lufs = -16;

/// The gain from `tick` on.
struct GainStep {
    int tick = 0;
    float gain = 0;
};

/// What the mix does with one source.
struct Fader {
    std::vector<GainStep> steps;  ///< In order. The gain before the first is 0.
    float dc_offset = 0;          ///< Taken away first, or every hand-over would thump.
    bool inverted = false;
    double open_s = 0;
};

struct MixPlan {
    int sample_rate = 48000;
    double loudness_lufs = mix_loudness_lufs;
    std::vector<Fader> faders;   ///< One for each source. They bring every talker to about -16 LUFS.
    std::vector<Speech> speech;  ///< In order of start, in seconds from sample 0.
};

/// Decides which microphones are open when, and how loud.
///
/// Only microphones that are closest to a talker take part, so a spare one changes nothing, except where it stands in
/// across a gap. Each opens just before its talker starts, and the last stays open through a pause. Each hearing must
/// have `working` filled in. `read` is asked for a few seconds of each microphone in use, to find its polarity.
MixPlan plan_mix(std::vector<MixSource> sources, int sample_rate, const ReadSource& read);

}  // namespace fieldloom::audio
