#pragma once

#include <span>
#include <vector>

namespace fieldloom::audio {

struct Phrase {
    float loudness_db = 0;
    float weight_s = 0;       ///< How long it lasts; less if it should hardly count.
    bool opens_turn = false;  ///< The microphone had nothing of its own for some seconds before.
};

/// For each of one microphone's phrases, in order, the loudness to correct. That is one value over as long a run of
/// phrases as will bear it: it steps when another talker uses the microphone or a knob is turned, and leaves the rise
/// and fall of a voice alone. Between turns it steps more readily. It is never more than 15 dB under the usual
/// loudness.
std::vector<float> steady_loudness_db(std::span<const Phrase> phrases);

}  // namespace fieldloom::audio
