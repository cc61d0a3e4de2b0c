#include "fieldloom/optics/schedule/risk_field.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <utility>

namespace fieldloom::optics::schedule {
namespace {

using glm::clamp;
using glm::floatBitsToInt;
using glm::max;
using glm::min;
using glm::mix;
using glm::sqrt;
using glm::vec3;
#include "fieldloom/optics/look/shaders/tone_curve.glsl"
// It calls the curve.
#include "fieldloom/optics/schedule/contrast.glsl"

/// Of the error along a tile's side, how much is expected of the whole tile beyond it.
constexpr float carried_over = 0.5F;

/// The samples have a column and a row more before them and two more after, which repeat the outermost.
std::ptrdiff_t stride_of(const TileGrid& grid) {
    return grid.columns() + 3;
}

void take_samples(const Canvas& canvas, std::span<vec3> samples) {
    const std::uint32_t columns = canvas.grid.columns();
    const std::uint32_t rows = canvas.grid.rows();
    const std::ptrdiff_t stride = stride_of(canvas.grid);
    tbb::parallel_for(0U, rows + 3, [&](std::uint32_t row) {
        const vec3* first =
            canvas.radiance + std::size_t{std::clamp(row, 1U, rows) - 1} * tile_side * canvas.grid.width;
        const std::span line(&samples[row * stride], stride);
        for (std::uint32_t column = 0; column < line.size(); ++column) {
            line[column] = first[(std::clamp(column, 1U, columns) - 1) * tile_side];
        }
        // In a loop of its own, so that the reads above, each of which misses the cache, overlap.
        for (vec3& sample : line) sample = shown(sample);
    });
}

void measure_contrast(const TileGrid& grid, std::span<const vec3> samples, std::span<float> risks) {
    const std::uint32_t columns = grid.columns();
    const std::ptrdiff_t stride = stride_of(grid);
    const auto side = [](const vec3* from, std::ptrdiff_t step) {
        return side_risk(from[-step], from[0], from[step], from[2 * step]);
    };
    tbb::parallel_for(
        tbb::blocked_range<std::uint32_t>(0, grid.rows(), 8),
        [&](const auto& rows) {
            const vec3* first = &samples[(rows.begin() + 1) * stride + 1];
            std::vector<float> tops(columns);
            for (std::uint32_t column = 0; column < columns; ++column) tops[column] = side(first + column, 1);
            for (std::uint32_t row = rows.begin(); row < rows.end(); ++row) {
                const vec3* corner = &samples[(row + 1) * stride + 1];
                float left = side(corner, stride);
                for (std::uint32_t column = 0; column < columns; ++column, ++corner) {
                    const float right = side(corner + 1, stride);
                    const float bottom = side(corner + stride, 1);
                    risks[row * columns + column] =
                        std::exchange(left, right) + right + std::exchange(tops[column], bottom) + bottom;
                }
            }
        },
        tbb::simple_partitioner());
}

/// The mean squared error of a line of a tile's pixels, of which the preview runs from `from` towards `to`.
float error_along(const vec3* radiance, std::size_t step, vec3 from, vec3 to) {
    float sum = 0;
    for (std::uint32_t i = 0; i < tile_side; ++i) {
        const vec3 error = shown(radiance[i * step]) - mix(from, to, static_cast<float>(i) / tile_side);
        sum += dot(error, error);
    }
    return sum / tile_side;
}

}  // namespace

RiskField::RiskField(const Canvas& canvas, std::uint64_t seed)
    : canvas_(canvas),
      samples_(stride_of(canvas.grid) * (canvas.grid.rows() + 3), vec3(0)),
      risks_(canvas.grid.tiles()),
      shuffled_(shuffled(canvas.grid.tiles(), seed)),
      taken_(risks_.size()),
      levels_(risk_levels) {}

void RiskField::survey() {
    take_samples(canvas_, samples_);
    measure_contrast(canvas_.grid, samples_, risks_);
    for (const std::uint32_t tile : shuffled_) levels_[level_of(risks_[tile])].push_back(tile);
}

bool RiskField::raise(std::uint32_t tile, float risk) {
    if (taken_[tile] != 0 || !(risk >= seeding_risk) || level_of(risk) <= level_of(risks_[tile])) return false;
    risks_[tile] = risk;
    levels_[level_of(risk)].push_back(tile);
    return true;
}

void RiskField::plant(std::span<const Seed> seeds) {
    std::vector<std::uint8_t> raised(risks_.size());
    for (const Seed& seed : seeds) {
        if (seed.tile < risks_.size() && raise(seed.tile, seed.risk * seed.confidence)) raised[seed.tile] = 1;
    }
    raised_by_probes_ += static_cast<std::size_t>(std::ranges::count(raised, 1));
}

std::array<Seed, 4> RiskField::lessons_of(std::uint32_t tile) const {
    const TileGrid& grid = canvas_.grid;
    const glm::uvec2 corner = grid.corner_of(tile);
    if (corner.x + tile_side > grid.width || corner.y + tile_side > grid.height) return {};
    const std::ptrdiff_t stride = stride_of(grid);
    const vec3* sample = &samples_[(corner.y / tile_side + 1) * stride + corner.x / tile_side + 1];
    const vec3* light = canvas_.radiance + std::size_t{corner.y} * grid.width + corner.x;
    const auto pass_on = [&](bool exists, std::uint32_t beyond, bool is_column, std::uint32_t at) -> Seed {
        if (!exists || taken_[beyond] != 0) return {};
        const auto [along, across] = is_column ? std::pair<int, int>(stride, 1) : std::pair<int, int>(1, stride);
        const float share = static_cast<float>(at) / tile_side;
        return {beyond, carried_over * error_along(light + (is_column ? at : at * grid.width),
                                                   is_column ? grid.width : 1, mix(sample[0], sample[across], share),
                                                   mix(sample[along], sample[along + across], share))};
    };
    constexpr std::uint32_t last = tile_side - 1;
    return {pass_on(corner.x > 0, tile - 1, true, 0), pass_on(corner.y > 0, tile - grid.columns(), false, 0),
            pass_on(corner.x + tile_side < grid.width, tile + 1, true, last),
            pass_on(corner.y + tile_side < grid.height, tile + grid.columns(), false, last)};
}

void RiskField::learn(std::span<const std::uint32_t> traced) {
    std::vector<std::array<Seed, 4>> lessons(traced.size());
    tbb::parallel_for(tbb::blocked_range<std::size_t>(0, traced.size(), 32), [&](const auto& range) {
        for (std::size_t i = range.begin(); i < range.end(); ++i) lessons[i] = lessons_of(traced[i]);
    });
    // In the order of the list, so that the queue does not depend on the threads.
    for (const auto& sides : lessons) {
        for (const Seed& seed : sides) raise(seed.tile, seed.risk);
    }
}

std::vector<std::uint32_t> RiskField::take(std::size_t most, int lowest_level) {
    std::vector<std::uint32_t> tiles;
    tiles.reserve(std::min(most, risks_.size()));
    for (int level = risk_levels - 1; level >= lowest_level; --level) {
        for (auto& waiting = levels_[level]; !waiting.empty() && tiles.size() < most; waiting.pop_back()) {
            if (std::exchange(taken_[waiting.back()], 1) == 0) tiles.push_back(waiting.back());
        }
    }
    return tiles;
}

std::vector<std::uint32_t> RiskField::take_seeded(std::size_t most) {
    return take(most, level_of(seeding_risk));
}

std::vector<std::uint32_t> RiskField::take_rest() {
    return take(risks_.size(), 0);
}

void draw_risk(const TileGrid& grid, std::span<const float> risks, std::span<std::uint8_t> rgb) {
    for (std::uint32_t y = 0; y < grid.height; ++y) {
        for (std::uint32_t x = 0; x < grid.width; ++x) {
            const std::size_t pixel = std::size_t{y} * grid.width + x;
            const int level = level_of(risks[grid.tile_at(x / tile_side, y / tile_side)]);
            const vec3 color = with_risk(vec3(rgb[3 * pixel], rgb[3 * pixel + 1], rgb[3 * pixel + 2]) / 255.0F, level);
            for (int channel = 0; channel < 3; ++channel) {
                rgb[3 * pixel + channel] = static_cast<std::uint8_t>(std::lround(255 * color[channel]));
            }
        }
    }
}

}  // namespace fieldloom::optics::schedule
