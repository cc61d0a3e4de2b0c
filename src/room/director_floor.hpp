#pragma once

#include "fieldloom/room/director.hpp"

namespace fieldloom::room {

/// A stretch in which the same people speak.
struct Floor {
    Stretch stretch;
    int talkers = 0;
    std::size_t microphone = 0;  ///< Of the talker who goes on longest.
};

/// Who has the floor, from the first word to the last, without a break. A talker keeps it through a short pause,
/// and does not get it for less than `shortest_turn_s` of speech.
std::vector<Floor> follow_floor(std::span<const audio::Speech> speech, double shortest_turn_s);

}  // namespace fieldloom::room
