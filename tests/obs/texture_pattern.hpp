#pragma once

#include <cstdint>

/// An opaque pixel that differs from its neighbours, and whose red and blue are equal, so that it reads the same as
/// BGRA and as RGBA.
constexpr std::uint32_t pattern_word(std::uint32_t number) {
    const std::uint32_t mixed = number * 2654435761U >> 16;
    return 0xFF000000U | mixed | (mixed & 0xFF) << 16;
}
