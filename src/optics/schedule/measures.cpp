#include "fieldloom/optics/schedule/measures.hpp"

#include <algorithm>
#include <cmath>

namespace fieldloom::optics::schedule {
namespace {

std::array<int, 3> difference(Rgb one, Rgb other, std::size_t pixel) {
    const std::size_t at = 3 * pixel;
    return {one[at] - other[at], one[at + 1] - other[at + 1], one[at + 2] - other[at + 2]};
}

int largest_difference(Rgb one, Rgb other, std::size_t pixel) {
    const auto [red, green, blue] = difference(one, other, pixel);
    return std::max({std::abs(red), std::abs(green), std::abs(blue)});
}

}  // namespace

Bands measure_bands(const TileGrid& grid, Rgb preview, Rgb finished) {
    Bands bands;
    for (std::uint32_t y = 0; y < grid.height; ++y) {
        const std::size_t before = bands.pixels;
        std::uint32_t run = 0;
        for (std::uint32_t x = 0; x <= grid.width; ++x) {
            const bool bridges = run > 0 && x % tile_side == 0 && y % tile_side == 0;
            if (x < grid.width &&
                (bridges || largest_difference(preview, finished, std::size_t{y} * grid.width + x) > visible_levels)) {
                ++run;
                continue;
            }
            if (run >= shortest_band) {
                const double share = static_cast<double>(run) / grid.width;
                bands.pixels += run;
                bands.score += share * share / grid.height;
                bands.widest = std::max(bands.widest, run);
            }
            run = 0;
        }
        bands.rows += bands.pixels > before ? 1 : 0;
        bands.by_row_modulo_stride[y % tile_side] += bands.pixels - before;
    }
    bands.percent = 100.0 * static_cast<double>(bands.pixels) / static_cast<double>(grid.pixels());
    return bands;
}

std::size_t changed_pixels(Rgb one, Rgb other) {
    std::size_t changed = 0;
    for (std::size_t pixel = 0; pixel < one.size() / 3; ++pixel) changed += largest_difference(one, other, pixel) > 0;
    return changed;
}

ErrorCurve::ErrorCurve(Rgb coarse, Rgb finished, std::span<const std::uint32_t> order, std::size_t probe_rays)
    : probe_rays_(probe_rays), removed_{0} {
    removed_.reserve(order.size() + 1);
    for (const std::uint32_t pixel : order) {
        const auto [red, green, blue] = difference(coarse, finished, pixel);
        removed_.push_back(removed_.back() + static_cast<std::uint64_t>(red * red + green * green + blue * blue));
    }
    mean_squared_error_ = static_cast<double>(removed_.back()) / static_cast<double>(finished.size());
}

double ErrorCurve::left_after(std::size_t rays) const {
    if (removed_.back() == 0) return 0;
    const std::size_t pixels = std::min(rays - std::min(rays, probe_rays_), removed_.size() - 1);
    return 1 - static_cast<double>(removed_[pixels]) / static_cast<double>(removed_.back());
}

std::size_t ErrorCurve::rays_to_remove(double share) const {
    const auto wanted = static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(removed_.back())));
    return probe_rays_ + static_cast<std::size_t>(std::ranges::lower_bound(removed_, wanted) - removed_.begin());
}

}  // namespace fieldloom::optics::schedule
