#include "fieldloom/optics/look/picture.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <glm/vec2.hpp>
#include <span>

namespace fieldloom::optics {
namespace {

#include "fieldloom/optics/look/shaders/tone_curve.glsl"

// The pyramid is that of render/resolve.cpp, which leans on a GPU's texture filter. A test holds the two together.
constexpr int smallest_glow_side = 6;
constexpr float glow_kept_by_a_level = 0.45F;
constexpr float glow_spread = 0.75F;

struct Level {
    glm::ivec2 size;
    std::span<const glm::vec3> light;

    /// Bilinear, and clamped to the edges. Texels' centres end in .5.
    glm::vec3 at(glm::vec2 place) const {
        const glm::vec2 corner = glm::floor(place - 0.5F);
        const glm::vec2 part = place - 0.5F - corner;
        const glm::ivec2 low = glm::clamp(glm::ivec2(corner), glm::ivec2(0), size - 1);
        const glm::ivec2 high = glm::clamp(glm::ivec2(corner) + 1, glm::ivec2(0), size - 1);
        const auto row = [&](int y) { return glm::mix(light[y * size.x + low.x], light[y * size.x + high.x], part.x); };
        return glm::mix(row(low.y), row(high.y), part.y);
    }
};

/// Four taps of the source, which is stretched over `source_size`, take the place of all but `kept` of each texel.
void blur(const Level& source, glm::vec2 source_size, glm::ivec2 size, std::span<glm::vec3> target, float kept,
          float spread) {
    tbb::parallel_for(0, size.y, [&](int y) {
        for (int x = 0; x < size.x; ++x) {
            const glm::vec2 centre = (glm::vec2(x, y) + 0.5F) * source_size / glm::vec2(size);
            const glm::vec2 across(spread, -spread);
            const glm::vec3 sum = source.at(centre - spread) + source.at(centre + spread) + source.at(centre + across) +
                                  source.at(centre - across);
            target[y * size.x + x] = glm::mix(sum / 4.0F, target[y * size.x + x], kept);
        }
    });
}

/// At a quarter of the picture's size.
std::vector<glm::vec3> spread_light(const Level& picture, glm::ivec2 quarter) {
    std::vector<glm::ivec2> sizes{quarter};
    while (std::min(sizes.back().x, sizes.back().y) >= 2 * smallest_glow_side) sizes.push_back((sizes.back() + 1) / 2);
    std::vector<std::vector<glm::vec3>> levels;
    levels.reserve(sizes.size());
    for (const glm::ivec2 size : sizes) levels.emplace_back(size.x * size.y);
    const auto pour = [&](std::size_t from, std::size_t to, float kept) {
        blur({sizes[from], levels[from]}, sizes[from], sizes[to], levels[to], kept, glow_spread);
    };
    blur(picture, 4 * quarter, quarter, levels[0], 0, 1);
    for (std::size_t level = 1; level < levels.size(); ++level) pour(level - 1, level, 0);
    for (std::size_t level = levels.size() - 1; level > 0; --level) pour(level, level - 1, glow_kept_by_a_level);
    return std::move(levels[0]);
}

/// In these two, each step is a loop of its own, which the compiler turns into SIMD.
void tone_map(std::span<const glm::vec3> light, float* signals) {
    const float* primaries = &light[0].x;
    for (int x = 0; x < std::ssize(light); ++x) {
        std::fill_n(&signals[3 * x], 3, glm::dot(light[x], glm::vec3(0.2126F, 0.7152F, 0.0722F)));
    }
    for (std::size_t at = 0, count = 3 * light.size(); at < count; ++at)
        signals[at] = std::sqrt(tone_curve(primaries[at], signals[at]));
}

void dither_row(const float* signals, int width, int y, std::uint8_t* bytes) {
    std::vector<float> dither(std::size_t{3} * width);
    for (int x = 0; x < width; ++x) {
        const float turns = static_cast<float>(x) * 0.7548777F + static_cast<float>(y) * 0.5698403F;
        std::fill_n(&dither[3 * x], 3, turns - static_cast<float>(static_cast<int>(turns)));
    }
    for (std::size_t at = 0, count = dither.size(); at < count; ++at) {
        bytes[at] = static_cast<std::uint8_t>(255 * (signals[at] + dither[at] / 256));
    }
}

}  // namespace

std::vector<std::uint8_t> develop(const Picture& picture, float glow, const Retouch& retouch) {
    const glm::ivec2 size(picture.width, picture.height);
    const glm::ivec2 quarter = (size + 3) / 4;
    const auto spread = glow > 0 ? spread_light({size, picture.radiance}, quarter) : std::vector<glm::vec3>();
    const Level haze{quarter, spread};
    std::vector<std::uint8_t> bytes(3 * picture.radiance.size());
    const std::size_t stride = std::size_t{3} * size.x;
    const auto tone_map_row = [&](int y, float* signals) {
        const auto first = picture.radiance.begin() + std::ptrdiff_t{y} * size.x;
        std::vector<glm::vec3> light(first, first + size.x);
        for (int x = 0; x < size.x && glow > 0; ++x) light[x] += glow * haze.at((glm::vec2(x, y) + 0.5F) / 4.0F);
        tone_map(light, signals);
    };
    if (retouch) {
        std::vector<float> signals(bytes.size());
        tbb::parallel_for(0, size.y, [&](int y) { tone_map_row(y, &signals[y * stride]); });
        retouch(signals.data());
        tbb::parallel_for(0, size.y, [&](int y) { dither_row(&signals[y * stride], size.x, y, &bytes[y * stride]); });
        return bytes;
    }
    tbb::parallel_for(0, size.y, [&](int y) {
        std::vector<float> signals(stride);
        tone_map_row(y, signals.data());
        dither_row(signals.data(), size.x, y, &bytes[y * stride]);
    });
    return bytes;
}

}  // namespace fieldloom::optics
