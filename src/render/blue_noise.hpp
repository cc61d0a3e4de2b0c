#pragma once

#include <array>
#include <cstdint>

namespace fieldloom::render {

constexpr int noise_side = 64;
using NoiseTile = std::array<std::uint32_t, std::size_t{noise_side} * noise_side>;

/// Each rank once, placed so that the texels under any threshold are evenly spread, across the tile's edges too.
/// It is made on the first call.
const NoiseTile& blue_noise();

}  // namespace fieldloom::render
