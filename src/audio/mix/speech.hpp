#pragma once

#include <cstddef>

namespace fieldloom::audio {

/// A stretch in which someone speaks, short pauses included. A talker is known by their closest microphone.
/// Bleed from another talker is not speech, nor is a cough or a knock. Two that overlap are crosstalk.
struct Speech {
    std::size_t microphone = 0;
    double start_s = 0;
    double end_s = 0;
};

}  // namespace fieldloom::audio
