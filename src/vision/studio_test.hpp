#pragma once

// Pictures with known truth: flat things seen through a lens whose formula is written here anew, from pixel to ray.

#include <algorithm>
#include <cmath>
#include <functional>
#include <glm/common.hpp>
#include <random>

#include "fieldloom/vision/board.hpp"

namespace fieldloom::vision::studio {

/// A rectangle, with X to its right, Y to its top and Z out of its face.
struct Sheet {
    glm::dvec3 centre{0};
    glm::dmat3 axes{1};
    glm::dvec2 size{1};
    std::function<float(glm::dvec2)> paint;
};

inline glm::dmat3 facing(glm::dvec3 normal, glm::dvec3 up = {0, 0, 1}) {
    const glm::dvec3 right = glm::normalize(glm::cross(up, normal));
    return {right, glm::cross(glm::normalize(normal), right), glm::normalize(normal)};
}

inline Camera camera_at(glm::dvec3 position, glm::dvec3 target, glm::ivec2 size = {1280, 720}, double k1 = -0.08) {
    const glm::dmat3 back = facing(position - target);
    return {{size, {0.8 * size.x, size.x / 2.0 + 3, size.y / 2.0 - 2, k1, 0}}, position, {back[0], -back[1], -back[2]}};
}

inline Sheet marker_sheet(int id, glm::dvec3 centre, const glm::dmat3& axes, double side_m = printed_marker_m) {
    return {centre, axes, glm::dvec2(1.3 * side_m), [cells = marker_cells(id), side_m](glm::dvec2 at) {
                const glm::ivec2 cell = glm::floor((glm::dvec2(at.x, -at.y) / side_m + 0.5) * 8.0);
                const bool is_inside = std::min(cell.x, cell.y) >= 0 && std::max(cell.x, cell.y) < 8;
                return is_inside && !cells[cell.y * 8 + cell.x] ? 30.0F : 220.0F;
            }};
}

/// Smooth blotches about 4 cm across.
inline float blotches(glm::dvec2 at) {
    const glm::dvec2 cell = glm::floor(at * 25.0);
    const glm::dvec2 blend = glm::smoothstep(0.0, 1.0, at * 25.0 - cell);
    const auto level = [&](int x, int y) {
        auto hash =
            static_cast<std::uint32_t>((static_cast<int>(cell.x) + x) * 7919 + (static_cast<int>(cell.y) + y) * 104729);
        hash = (hash ^ hash >> 15U) * 2246822519U;
        return 50.0 + ((hash ^ hash >> 13U) * 3266489917U >> 25U);
    };
    return glm::mix(glm::mix(level(0, 0), level(1, 0), blend.x), glm::mix(level(0, 1), level(1, 1), blend.x), blend.y);
}

inline glm::dvec3 ray_of(const Camera& camera, glm::dvec2 pixel) {
    const auto& [focal, x, y, k1, k2] = camera.lens.terms;
    const glm::dvec2 seen = (pixel - glm::dvec2(x, y)) / focal;
    glm::dvec2 ideal = seen;
    for (int round = 0; round < 5; ++round) ideal = seen / (1 + k1 * glm::dot(ideal, ideal));
    return camera.axes * glm::dvec3(ideal, 1);
}

inline std::optional<glm::dvec2> hit(const Camera& camera, glm::dvec3 ray, const Sheet& sheet) {
    const double reach = glm::dot(sheet.centre - camera.position, sheet.axes[2]) / glm::dot(ray, sheet.axes[2]);
    const glm::dvec2 at((camera.position + ray * reach - sheet.centre) * sheet.axes);
    const bool is_on = reach > 0 && 2 * std::abs(at.x) < sheet.size.x && 2 * std::abs(at.y) < sheet.size.y;
    return is_on ? std::optional(at) : std::nullopt;
}

class Picture {
public:
    explicit Picture(const Camera& camera)
        : camera_(camera), light_(static_cast<std::size_t>(camera.lens.size.x) * camera.lens.size.y, 100) {}

    /// Over all that is there, with `samples` squared rays a pixel.
    Picture& draw(const Sheet& sheet, int samples) {
        const glm::ivec2 size = camera_.lens.size;
        glm::ivec2 low = size;
        glm::ivec2 high(0);
        for (const glm::dvec2 corner : marker_corners) {
            const auto pixel = camera_.project(sheet.centre + sheet.axes * glm::dvec3(corner * sheet.size * 1.1, 0));
            low = pixel ? glm::min(low, glm::ivec2(*pixel) - 2) : glm::ivec2(0);
            high = pixel ? glm::max(high, glm::ivec2(*pixel) + 2) : size;
        }
        for (int y = std::max(low.y, 0); y < std::min(high.y, size.y); ++y) {
            for (int x = std::max(low.x, 0); x < std::min(high.x, size.x); ++x) {
                float& light = light_[y * size.x + x];
                float sum = 0;
                for (int ray = 0; ray < samples * samples; ++ray) {
                    const glm::dvec2 within((ray + 0.5) / (samples * samples), (ray % samples + 0.5) / samples);
                    const auto at = hit(camera_, ray_of(camera_, glm::dvec2(x, y) + within), sheet);
                    sum += at ? sheet.paint(*at) : light;
                }
                light = sum / static_cast<float>(samples * samples);
            }
        }
        return *this;
    }

    /// With a sensor's noise of 2 levels. It lasts until the next call.
    GrayView expose(std::mt19937& random, float gain = 1) {
        static const std::vector<float> noise = [] {
            std::mt19937 fixed(1);
            std::normal_distribution<float> normal(0.5, 2);
            std::vector<float> values(2'000'000);
            std::ranges::generate(values, [&] { return normal(fixed); });
            return values;
        }();
        pixels_.resize(light_.size());
        std::transform(light_.begin(), light_.end(), &noise[random() % 1'000'000], pixels_.begin(),
                       [gain](float light, float more) { return static_cast<std::uint8_t>(gain * light + more + 10); });
        return {pixels_.data(), camera_.lens.size.x, camera_.lens.size.y, camera_.lens.size.x};
    }

private:
    Camera camera_;
    std::vector<float> light_;
    std::vector<std::uint8_t> pixels_;
};

}  // namespace fieldloom::vision::studio
