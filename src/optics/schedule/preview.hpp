#pragma once

#include <span>

#include "fieldloom/optics/look/picture.hpp"
#include "fieldloom/optics/schedule/tiles.hpp"

namespace fieldloom::optics::schedule {

/// Gives the `untraced` pixels of a picture, which has three values for each, the bilinear guess from the coarse pass.
/// Past its last column or row, that one goes on. No other pixel changes.
void fill_preview(const TileGrid& grid, std::span<const std::uint32_t> untraced, float* picture);

/// develop(), with untraced pixels bilinear after the tone map, so that one bright sample does not flood its tiles, and
/// before the dither, so that a smooth sky has its finished bytes already.
std::vector<std::uint8_t> develop_preview(const Picture& picture, float glow, std::span<const std::uint32_t> untraced);

}  // namespace fieldloom::optics::schedule
