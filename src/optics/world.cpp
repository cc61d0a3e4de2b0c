#include "fieldloom/optics/world.hpp"

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>
#include <glm/geometric.hpp>

namespace fieldloom::optics {
namespace {

Bounds around(glm::dvec3 center, glm::dvec3 reach) {
    return {center - reach, center + reach};
}

glm::dvec3 reach_of_disk(glm::dvec3 normal, double radius) {
    const glm::dvec3 squares = normal * normal / dot(normal, normal);
    return radius * sqrt(glm::dvec3(squares.y + squares.z, squares.x + squares.z, squares.x + squares.y));
}

Bounds bounds_of_mesh(const Object& object) {
    if (object.mesh->positions.empty()) return {object.center, object.center};
    Bounds bounds{glm::dvec3(INFINITY), glm::dvec3(-INFINITY)};
    for (const glm::vec3 position : object.mesh->positions) {
        const glm::dvec3 placed = object.center + object.rotation * (object.size * glm::dvec3(position));
        bounds = {min(bounds.low, placed), max(bounds.high, placed)};
    }
    return bounds;
}

}  // namespace

double default_tolerance(Precision precision) {
    return precision == Precision::f32 ? 1e-5 : 5e-9;
}

double tolerance_of(const Stepping& stepping, Precision precision) {
    const double finest = precision == Precision::f32 ? 1e-8 : 1e-15;
    return stepping.tolerance > 0 ? std::max(stepping.tolerance, finest) : default_tolerance(precision);
}

Bounds bounds_of(const Object& object, double escape_radius) {
    if (object.shape == Shape::sphere) return around(object.center, glm::dvec3(object.radius));
    if (object.shape == Shape::disk) return around(object.center, reach_of_disk(object.normal, object.radius));
    if (object.shape == Shape::mesh) return bounds_of_mesh(object);
    if (object.shape == Shape::plane) {
        const glm::dvec3 normal = normalize(object.normal);
        return around(normal * dot(normal, object.center), reach_of_disk(normal, escape_radius));
    }
    const glm::dmat3& turn = object.rotation;
    return around(object.center, glm::dmat3(abs(turn[0]), abs(turn[1]), abs(turn[2])) * object.size / 2.0);
}

Bounds bounds_of(const Medium& medium) {
    switch (medium.kind) {
        case MediumKind::grin_rod:
            return around(medium.center, reach_of_disk(medium.axis, medium.radius) +
                                             abs(normalize(medium.axis)) * medium.length / 2.0);
        case MediumKind::volume:
            return around(medium.center, medium.size / 2.0);
        case MediumKind::eigenmode:
            return around(medium.center, glm::dvec3(4 * medium.radius));
        case MediumKind::schwarzschild:
            return around(medium.center, glm::dvec3(2 * medium.mass));
        case MediumKind::kerr: {
            const double horizon = 1 + std::sqrt(std::max(1 - medium.spin * medium.spin, 0.0));
            const double equator = std::hypot(horizon, medium.spin);
            return around(medium.center, medium.mass * glm::dvec3(equator, equator, horizon));
        }
        case MediumKind::ellis:
            return around(medium.center, glm::dvec3(medium.throat_radius / 2));
        default:
            return around(medium.center, glm::dvec3(medium.radius));
    }
}

glm::dmat3 frame_about(glm::dvec3 normal, glm::dvec3 up) {
    normal = normalize(normal);
    for (const glm::dvec3 candidate : {up, glm::dvec3(0, 1, 0), glm::dvec3(0, 0, 1)}) {
        up = candidate - normal * dot(candidate, normal);
        if (length(up) > 1e-6 * length(candidate)) break;
    }
    up = normalize(up - normal * dot(up, normal));
    return {cross(up, normal), up, normal};
}

bool is_metric(MediumKind kind) {
    return kind >= MediumKind::schwarzschild;
}

const Medium* black_hole_of(const World& world) {
    const auto found = std::ranges::find_if(world.media, [](const Medium& medium) {
        return medium.kind == MediumKind::schwarzschild || medium.kind == MediumKind::kerr;
    });
    return found == world.media.end() ? nullptr : &*found;
}

bool is_inside_horizon(const World& world, glm::dvec3 point) {
    const Medium* hole = black_hole_of(world);
    return hole != nullptr && length((point - hole->center) / (bounds_of(*hole).high - hole->center)) <= 1;
}

}  // namespace fieldloom::optics
