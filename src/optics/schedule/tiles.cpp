#include "fieldloom/optics/schedule/tiles.hpp"

#include <tbb/parallel_for.h>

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

/// `write` puts a part's pixels in place, and gives their end. Parts are dealt to threads in runs of `run`.
template <class Count, class Write>
void append(std::span<const std::uint32_t> parts, std::size_t run, Pixels& pixels, const Count& count,
            const Write& write) {
    std::vector<std::size_t> starts;
    std::size_t end = pixels.size();
    for (std::size_t first = 0; first < parts.size(); first += run) {
        starts.push_back(end);
        for (std::size_t i = first; i < std::min(first + run, parts.size()); ++i) end += count(parts[i]);
    }
    pixels.resize(end);
    tbb::parallel_for(std::size_t{0}, starts.size(), [&](std::size_t index) {
        std::uint32_t* next = pixels.data() + starts[index];
        for (std::size_t i = index * run; i < std::min((index + 1) * run, parts.size()); ++i) {
            next = write(parts[i], next);
        }
    });
}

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

void TileGrid::append_tiles(std::span<const std::uint32_t> tiles, Pixels& pixels) const {
    constexpr std::uint32_t most = tile_side * tile_side - 1;
    std::array<std::uint32_t, most> offsets{};
    for (std::uint32_t i = 0; i < most; ++i) offsets[i] = places.down[i + 1] * width + places.across[i + 1];
    const auto size_at = [&](glm::uvec2 corner) {
        return glm::uvec2(std::min(tile_side, width - corner.x), std::min(tile_side, height - corner.y));
    };
    const bool are_all_whole = width % tile_side == 0 && height % tile_side == 0;
    const auto count = [&](std::uint32_t tile) {
        const glm::uvec2 size = are_all_whole ? glm::uvec2(tile_side) : size_at(corner_of(tile));
        return size.x * size.y - 1;
    };
    append(tiles, 512, pixels, count, [&](std::uint32_t tile, std::uint32_t* next) {
        const glm::uvec2 corner = corner_of(tile);
        const glm::uvec2 size = size_at(corner);
        const std::uint32_t first = corner.y * width + corner.x;
        if (size == glm::uvec2(tile_side)) {
            return std::ranges::transform(offsets, next, [first](std::uint32_t offset) { return first + offset; }).out;
        }
        for (std::uint32_t i = 0; i < most; ++i) {
            if (places.across[i + 1] < size.x && places.down[i + 1] < size.y) *next++ = first + offsets[i];
        }
        return next;
    });
}

void TileGrid::append_rows(std::span<const std::uint32_t> rows, Pixels& pixels) const {
    const auto count = [&](std::uint32_t y) { return y % tile_side == 0 ? width - columns() : width; };
    append(rows, 8, pixels, count, [columns = width](std::uint32_t y, std::uint32_t* next) {
        for (std::uint32_t x = 0; x < columns; ++x) {
            if (y % tile_side != 0 || x % tile_side != 0) *next++ = y * columns + x;
        }
        return next;
    });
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
