#include "fieldloom/clients/optics/approach.hpp"

#include <algorithm>
#include <cmath>

namespace fieldloom::clients::optics {

Approach::Approach(const light::World& world) : reach_(world.escape_radius) {
    for (const light::Medium& medium : world.media) {
        const auto [low, high] = bounds_of(medium);
        reach_ = is_metric(medium.kind) ? INFINITY : std::max(reach_, length(max(-low, high)));
    }
    for (const light::Object& object : world.objects) {
        if (object.shape == light::Shape::plane) {
            planes_.push_back(object);
        } else {
            const auto [low, high] = bounds_of(object, 0);
            reach_ = std::max(reach_, length(max(-low, high)));
        }
    }
    for (const light::Portal& portal : world.portals) {
        reach_ = std::max(reach_, portal.radius + std::max(length(portal.a.center), length(portal.b.center)));
    }
}

double Approach::bring_near(light::Ray& ray) const {
    if (length(ray.origin) <= 2 * reach_) return 0;
    const glm::dvec3 heading = light::unit_direction(ray.direction);
    double way = -dot(ray.origin, heading);
    for (const light::Object& plane : planes_) {
        const double to_plane = dot(plane.center - ray.origin, plane.normal) / dot(heading, plane.normal);
        if (to_plane > 0) way = std::min(way, to_plane);
    }
    way = std::max(way - 2 * reach_, 0.0);
    ray.origin += way * heading;
    return way;
}

}  // namespace fieldloom::clients::optics
