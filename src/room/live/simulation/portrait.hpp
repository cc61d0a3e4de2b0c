#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace fieldloom::room {

struct Sitter {
    std::size_t talker = 0;  ///< Gives the colour.
    float mouth = 0;         ///< How far it is open, from 0 to 1.
};

/// What a simulated camera sees, as packed NV12: people in a row, above the time in binary.
std::vector<std::uint8_t> paint_portrait(int width, int height, std::span<const Sitter> sitters, double true_s,
                                         bool flash);

}  // namespace fieldloom::room
