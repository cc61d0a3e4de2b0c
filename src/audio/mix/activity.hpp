#pragma once

#include <span>
#include <vector>

#include "fieldloom/audio/mix/casting.hpp"

namespace fieldloom::audio {

/// Sound that a microphone hears at first hand, with the pauses of less than half a second inside it.
struct Activity {
    std::size_t microphone = 0;
    Ticks ticks;
    bool spoken = false;  ///< Otherwise a cough, a knock or a clap.
};

/// What the members of a cast hear in `range` beyond each other's bleed, in order of start. A sound that is not speech
/// is left out if it falls in the middle of speech. Each tick is judged from its past.
std::vector<Activity> find_activity(std::span<const MixSource> sources, const Cast& cast, Ticks range);

/// What a call holds that is no repeat of `known`: the speech of a guest who has no recording of their own.
std::vector<Activity> find_unrepeated(std::span<const MixSource> sources, std::size_t call,
                                      std::span<const Activity> known);

/// Cuts `ticks` at its quietest moments into phrases of up to 2.5 s.
std::vector<Ticks> split_into_phrases(const Hearing& hearing, Ticks ticks);

}  // namespace fieldloom::audio
