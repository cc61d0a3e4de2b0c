#include "fieldloom/optics/schedule/preview.hpp"

#include <tbb/parallel_for.h>

namespace fieldloom::optics::schedule {

void fill_preview(const TileGrid& grid, std::span<const std::uint32_t> untraced, float* picture) {
    const auto between = [](float from, float to, std::uint32_t at) {
        return from + (to - from) * (static_cast<float>(at % tile_side) / tile_side);
    };
    tbb::parallel_for(std::size_t{0}, untraced.size(), [&](std::size_t i) {
        const std::uint32_t pixel = untraced[i];
        const std::uint32_t x = pixel % grid.width;
        const std::uint32_t y = pixel / grid.width;
        const glm::uvec2 corner = glm::uvec2(x, y) / tile_side * tile_side;
        const float* top = picture + 3 * (std::size_t{corner.y} * grid.width + corner.x);
        const float* bottom = top + (corner.y + tile_side < grid.height ? 3 * tile_side * grid.width : 0);
        const std::size_t right = corner.x + tile_side < grid.width ? 3 * tile_side : 0;
        for (std::size_t channel = 0; channel < 3; ++channel) {
            picture[std::size_t{3} * pixel + channel] =
                between(between(top[channel], top[right + channel], x),
                        between(bottom[channel], bottom[right + channel], x), y);
        }
    });
}

std::vector<std::uint8_t> develop_preview(const Picture& picture, float glow, std::span<const std::uint32_t> untraced) {
    if (untraced.empty()) return develop(picture, glow);
    return develop(picture, glow, [&](float* signals) {
        fill_preview({picture.width, picture.height}, untraced, signals);
    });
}

}  // namespace fieldloom::optics::schedule
