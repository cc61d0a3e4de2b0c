#pragma once

#include <cstdint>
#include <glm/vec2.hpp>
#include <memory>
#include <span>
#include <vector>

namespace fieldloom::optics::schedule {

/// The side of a tile, which is also the spacing of the coarse pass: a tile's top left pixel is a coarse sample.
constexpr std::uint32_t tile_side = 8;

/// Leaves a vector's new numbers as they are, for the threads that then write them.
template <class Number>
struct Unfilled : std::allocator<Number> {
    static void construct(Number* /*place*/) {}
};

/// A pixel is numbered y * width + x from the top left, and a tile likewise among the tiles.
using Pixels = std::vector<std::uint32_t, Unfilled<std::uint32_t>>;

/// A picture cut into tiles. Those of the last column and row may be cut short.
struct TileGrid {
    std::uint32_t width = 0;
    std::uint32_t height = 0;

    bool operator==(const TileGrid&) const = default;

    std::uint32_t columns() const { return (width + tile_side - 1) / tile_side; }
    std::uint32_t rows() const { return (height + tile_side - 1) / tile_side; }
    std::uint32_t tiles() const { return columns() * rows(); }
    std::size_t pixels() const { return std::size_t{width} * height; }

    bool contains(glm::dvec2 point) const {
        return point.x >= 0 && point.y >= 0 && point.x < width && point.y < height;
    }
    glm::uvec2 corner_of(std::uint32_t tile) const {
        return glm::uvec2(tile % columns(), tile / columns()) * tile_side;
    }
    /// The tiles of the last column and row stand in for those past them.
    std::uint32_t tile_at(std::uint32_t column, std::uint32_t row) const;

    Pixels coarse_pixels() const;
    /// These leave out the pixels of the coarse pass, and use the threads of the caller's oneTBB arena.
    void append_tiles(std::span<const std::uint32_t> tiles, Pixels& pixels) const;
    void append_rows(std::span<const std::uint32_t> rows, Pixels& pixels) const;
};

/// 0 to count - 1, in an order that depends on the seed alone, whatever the standard library.
std::vector<std::uint32_t> shuffled(std::uint32_t count, std::uint64_t seed);

}  // namespace fieldloom::optics::schedule
