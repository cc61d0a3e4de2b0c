#include "fieldloom/optics/schedule/tiles.hpp"

#include <algorithm>
#include <array>

#include "fieldloom/optics/schedule/hash.hpp"

namespace fieldloom::optics::schedule {
namespace {

/// A tile's pixels in squares of 4 by 4, whose rays stay together in a tracer's lanes.
constexpr auto places = [] {
    struct {
        std::array<std::uint32_t, tile_side * tile_side> across{}, down{};
    } table;
    for (std::uint32_t i = 0; i < table.across.size(); ++i) {
        table.across[i] = i / 16 % 2 * 4 + i % 4;
        table.down[i] = i / 32 * 4 + i / 4 % 4;
    }
    return table;
}();

}  // namespace

std::uint32_t TileGrid::tile_at(std::uint32_t column, std::uint32_t row) const {
    return std::min(row, rows() - 1) * columns() + std::min(column, columns() - 1);
}

Pixels TileGrid::coarse_pixels() const {
    Pixels coarse;
    coarse.reserve(tiles());
    for (std::uint32_t y = 0; y < height; y += tile_side) {
        for (std::uint32_t x = 0; x < width; x += tile_side) coarse.push_back(y * width + x);
    }
    return coarse;
}

void TileGrid::append_tile(std::uint32_t tile, Pixels& pixels) const {
    const glm::uvec2 corner = corner_of(tile);
    const std::uint32_t across = std::min(tile_side, width - corner.x);
    const std::uint32_t down = std::min(tile_side, height - corner.y);
    const std::uint32_t first = corner.y * width + corner.x;
    std::array<std::uint32_t, tile_side * tile_side> all;
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = first + places.down[i] * width + places.across[i];
    if (across == tile_side && down == tile_side) {
        pixels.insert(pixels.end(), all.begin() + 1, all.end());
        return;
    }
    for (std::size_t i = 1; i < all.size(); ++i) {
        if (places.across[i] < across && places.down[i] < down) pixels.push_back(all[i]);
    }
}

void TileGrid::append_row(std::uint32_t y, Pixels& pixels) const {
    for (std::uint32_t x = 0; x < width; ++x) {
        if (y % tile_side != 0 || x % tile_side != 0) pixels.push_back(y * width + x);
    }
}

std::vector<std::uint32_t> shuffled(std::uint32_t count, std::uint64_t seed) {
    std::vector<std::uint32_t> order(count);
    const std::uint64_t stream = scramble(seed);
    for (std::uint32_t i = 0; i < count; ++i) {
        const auto other = static_cast<std::uint32_t>((scramble(stream + i) >> 32U) * (i + 1) >> 32U);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

}  // namespace fieldloom::optics::schedule
