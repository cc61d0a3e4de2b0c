#include "fieldloom/vision/features.hpp"

#include <algorithm>
#include <cmath>
#include <glm/geometric.hpp>
#include <glm/mat2x2.hpp>
#include <glm/matrix.hpp>

namespace fieldloom::vision {
namespace {

constexpr int side = FeatureTracker::patch_side;
constexpr int points = side * side;
constexpr float edge = side / 2.0F + 1;
constexpr int cells_across = 16;
constexpr int frames_between_searches = 10;
constexpr float least_cornerness = 12;  ///< In squared levels a pixel; a camera's noise gives about 2.
constexpr float least_likeness = 0.7F;
constexpr float same_look = 0.9F;

/// A patch, ready to be looked for.
struct Pattern {
    std::array<float, points> values;
    std::array<float, points> across;  ///< Gradients less their mean, so that a change of exposure moves nothing.
    std::array<float, points> down;
    glm::mat2 tensor{1};

    explicit Pattern(const FeatureTracker::Patch& patch) {
        glm::vec2 mean(0);
        for (int point = 0; point < points; ++point) {
            const float* at = &patch[(point / side + 1) * (side + 2) + point % side + 1];
            values[point] = *at;
            mean += glm::vec2(across[point] = (at[1] - at[-1]) / 2, down[point] = (at[side + 2] - at[-side - 2]) / 2);
        }
        mean /= points;
        for (int point = 0; point < points; ++point) {
            const glm::vec2 slope(across[point] -= mean.x, down[point] -= mean.y);
            tensor += glm::outerProduct(slope, slope);
        }
    }

    /// Moves `at` to the best fit nearby, and says how alike that is.
    float find(const Plane& plane, glm::vec2& at) const {
        const glm::mat2 inverse = glm::inverse(tensor);
        std::array<float, points> seen;
        for (int round = 0; round < 8; ++round) {
            plane.sample_square(at, side, seen.data());
            glm::vec2 pull(0);
            for (int point = 0; point < points; ++point) {
                pull += glm::vec2(across[point], down[point]) * (values[point] - seen[point]);
            }
            const glm::vec2 step = inverse * pull;
            at += step / std::max(1.0F, glm::length(step) / 3);
            if (glm::length(step) < 0.02F) break;
        }
        return likeness(values, seen);
    }
};

FeatureTracker::Patch patch_at(const Plane& plane, glm::vec2 centre) {
    FeatureTracker::Patch patch;
    plane.sample_square(centre, side + 2, patch.data());
    return patch;
}

/// The smaller eigenvalue of the gradients' tensor, over 7 by 7 pixels.
float cornerness(const Plane& plane, glm::ivec2 pixel) {
    float xx = 0;
    float xy = 0;
    float yy = 0;
    for (int y = pixel.y - 3; y <= pixel.y + 3; ++y) {
        for (int x = pixel.x - 3; x <= pixel.x + 3; ++x) {
            const float across = plane.row(y)[x + 1] - plane.row(y)[x - 1];
            const float down = plane.row(y + 1)[x] - plane.row(y - 1)[x];
            xx += across * across;
            xy += across * down;
            yy += down * down;
        }
    }
    return (xx + yy - std::sqrt((xx - yy) * (xx - yy) + 4 * xy * xy)) / (2 * 4 * 49);
}

}  // namespace

std::optional<glm::vec2> FeatureTracker::follow(glm::vec2 from, const Patch& first_look) const {
    glm::vec2 moved(0);
    float alike = 0;
    for (int level = static_cast<int>(now_.size()) - 1; level >= 0; --level) {
        const auto scale = static_cast<float>(1 << level);
        glm::vec2 at = (from + moved) / scale;
        alike = Pattern(patch_at(before_[level], from / scale)).find(now_[level], at);
        if (alike >= least_likeness) moved = at * scale - from;
    }
    const glm::vec2 to = from + moved;
    if (alike < least_likeness || !now_[0].holds(to, edge)) return std::nullopt;
    glm::vec2 held = to;
    const float as_at_first = Pattern(first_look).find(now_[0], held);
    // What slides in front of a corner carries its track away, a little in each frame.
    if (as_at_first < 0.5F) return std::nullopt;
    return as_at_first > same_look && glm::distance(held, to) < 1 ? held : to;
}

void FeatureTracker::add_corners() {
    const Plane& plane = now_[0];
    const int cell = std::max(2 * side, plane.width() / cells_across);
    const glm::ivec2 cells(plane.width() / cell, plane.height() / cell);
    const glm::ivec2 last(plane.width() - side, plane.height() - side);
    for (int index = 0; index < cells.x * cells.y; ++index) {
        if (frames_ > 0 && index % frames_between_searches != frames_ % frames_between_searches) continue;
        const glm::ivec2 first = glm::ivec2(index % cells.x, index / cells.x) * cell;
        const glm::vec2 middle = glm::vec2(first) + static_cast<float>(cell) / 2;
        const auto is_inside = [&](const Feature& feature) {
            const glm::vec2 off = feature.pixel / 2.0F - middle;
            return 2 * std::max(std::abs(off.x), std::abs(off.y)) <= static_cast<float>(cell);
        };
        if (std::ranges::any_of(features_, is_inside)) continue;
        float best = least_cornerness;
        std::optional<glm::vec2> corner;
        for (int y = std::max(first.y + 3, side); y < std::min(first.y + cell - 3, last.y); y += 2) {
            for (int x = std::max(first.x + 3, side); x < std::min(first.x + cell - 3, last.x); x += 2) {
                const float strength = cornerness(plane, {x, y});
                if (strength > best) best = strength, corner = glm::vec2(x, y) + 0.5F;
            }
        }
        if (!corner) continue;
        features_.push_back({.id = next_id_++, .pixel = *corner * 2.0F});
        first_looks_.push_back(patch_at(plane, *corner));
    }
}

void FeatureTracker::track(GrayView picture) {
    std::swap(now_, before_);
    now_[0].halve(picture);
    for (std::size_t level = 1; level < now_.size(); ++level) now_[level].halve(now_[level - 1]);
    const bool is_same_size = now_[0].width() == before_[0].width() && now_[0].height() == before_[0].height();
    if (!is_same_size) frames_ = 0;
    std::size_t kept = 0;
    for (std::size_t index = 0; is_same_size && index < features_.size(); ++index) {
        const Feature feature = features_[index];
        const auto to = follow(feature.pixel / 2.0F, first_looks_[index]);
        if (!to) continue;
        features_[kept] = {feature.id, *to * 2.0F, feature.age + 1};
        first_looks_[kept++] = first_looks_[index];
    }
    features_.resize(kept);
    first_looks_.resize(kept);
    if (std::min(now_.back().width(), now_.back().height()) >= 2) add_corners();
    ++frames_;
}

}  // namespace fieldloom::vision
