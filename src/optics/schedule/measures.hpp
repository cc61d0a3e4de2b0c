#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "fieldloom/optics/schedule/tiles.hpp"

// How good a preview is. Every measure looks at its difference from the finished picture, so true edges count for
// nothing. Pictures are 8-bit sRGB, three bytes a pixel.
namespace fieldloom::optics::schedule {

using Rgb = std::span<const std::uint8_t>;

/// A pixel is wrong if a channel is off by more than this many levels of 255.
constexpr int visible_levels = 2;
/// A band is a run of at least this many wrong pixels in a row: more than a slanted edge leaves.
constexpr std::uint32_t shortest_band = 2 * tile_side + 1;

struct Bands {
    std::size_t pixels = 0;
    double percent = 0;
    /// The mean over rows of the sum of (band length / width) squared: 1 if all is wrong, and near 0 if error is local.
    double score = 0;
    std::uint32_t rows = 0;
    std::uint32_t widest = 0;                                   ///< In pixels.
    std::array<std::size_t, tile_side> by_row_modulo_stride{};  ///< Band pixels.
};

/// The coarse samples are always right, and so do not break a band.
Bands measure_bands(const TileGrid& grid, Rgb preview, Rgb finished);

std::size_t changed_pixels(Rgb one, Rgb other);

/// How the coarse pass's squared error falls as an order's rays are spent.
class ErrorCurve {
public:
    /// `order` is every pixel but the coarse pass's, and `probe_rays` are spent before the first of them.
    ErrorCurve(Rgb coarse, Rgb finished, std::span<const std::uint32_t> order, std::size_t probe_rays);

    /// Of the coarse pass, over all pixels and three channels, in levels of 255 squared.
    double mean_squared_error() const { return mean_squared_error_; }
    /// The share of it that is left after so many rays past the coarse pass, probes included.
    double left_after(std::size_t rays) const;
    /// The fewest rays past the coarse pass, probes included, that remove this share of it.
    std::size_t rays_to_remove(double share) const;

private:
    std::size_t probe_rays_;
    std::vector<std::uint64_t> removed_;  ///< By the first 0, 1, 2... pixels of the order.
    double mean_squared_error_ = 0;
};

}  // namespace fieldloom::optics::schedule
