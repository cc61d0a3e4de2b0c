#pragma once

#include <span>
#include <type_traits>

#include "fieldloom/optics/schedule/tiles.hpp"

namespace fieldloom::optics::schedule {

/// Gives the `untraced` pixels of a picture, which has `stride` values for each, the bilinear guess from the coarse
/// pass. Past its last column or row, that one goes on. No other pixel changes.
template <class Value>
void fill_preview(const TileGrid& grid, std::span<const std::uint32_t> untraced, Value* picture, std::size_t stride) {
    const auto between = [](float from, float to, std::uint32_t at) {
        return from + (to - from) * (static_cast<float>(at % tile_side) / tile_side);
    };
    for (const std::uint32_t pixel : untraced) {
        const std::uint32_t x = pixel % grid.width;
        const std::uint32_t y = pixel / grid.width;
        const glm::uvec2 corner = glm::uvec2(x, y) / tile_side * tile_side;
        const std::size_t top_left = std::size_t{corner.y} * grid.width + corner.x;
        const std::size_t right = corner.x + tile_side < grid.width ? tile_side : 0;
        const std::size_t down = corner.y + tile_side < grid.height ? tile_side * grid.width : 0;
        for (std::size_t channel = 0; channel < stride; ++channel) {
            const auto at = [&](std::size_t sample) { return static_cast<float>(picture[sample * stride + channel]); };
            const float guess = between(between(at(top_left), at(top_left + right), x),
                                        between(at(top_left + down), at(top_left + down + right), x), y);
            picture[pixel * stride + channel] = static_cast<Value>(std::is_integral_v<Value> ? guess + 0.5F : guess);
        }
    }
}

}  // namespace fieldloom::optics::schedule
