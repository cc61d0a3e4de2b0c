#pragma once

#include "fieldloom/optics/schedule/memory.hpp"

namespace fieldloom::optics::schedule {

constexpr TileGrid screen{320, 180};

inline Object ball(std::string id, glm::dvec3 center, double radius) {
    return {.id = std::move(id), .center = center, .radius = radius};
}

/// A plate, a large ball and a speck, behind a weak field. The default camera sees all three.
inline World still_life() {
    return {
        .media = {{.id = "field", .kind = MediumKind::eigenmode, .center = {0, 8, 0}, .radius = 2, .amplitude = 0.02}},
        .objects = {{.id = "plate", .shape = Shape::box, .center = {-2, 12, 0}, .size = {2, 0.02, 2}},
                    ball("ball", {6, 20, 1}, 3),
                    ball("speck", {0.3, 12, -3}, 0.06)},
        .escape_radius = 40};
}

inline Sight sight_of(const World& world, const Camera& camera = {}, const TileGrid& grid = screen) {
    return {camera, eye_of(camera, spacetime_of(world)), grid};
}

}  // namespace fieldloom::optics::schedule
