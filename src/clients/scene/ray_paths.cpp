#include "fieldloom/clients/scene/ray_paths.hpp"

#include <algorithm>
#include <cmath>
#include <glm/geometric.hpp>
#include <numbers>

#include "fieldloom/optics/look/light.hpp"
#include "fieldloom/optics/tracer/cpu_tracer.hpp"
#include "fieldloom/scene/axes.hpp"

namespace fieldloom::clients::scene {
namespace {

using glm::dvec3;

constexpr int rays_in_a_column = 25;
constexpr int rays_in_a_row = 15;
constexpr double most_dots_in_a_line = 4000;

/// Draws in proportion to the distance at which the camera looks.
class Pen {
public:
    explicit Pen(double distance) : spacing_(distance / 700) {}

    /// A longer line than fits is cut short.
    void line(dvec3 from, dvec3 to, glm::vec3 color) {
        const double dots = std::ceil(glm::distance(from, to) / spacing_);
        for (int dot = 0; dot < std::min(dots, most_dots_in_a_line); ++dot) {
            dots_.push_back({fieldloom::scene::to_engine(from + (to - from) * (dot / dots)),
                             static_cast<float>(1.5 * spacing_),
                             {color, 1}});
        }
    }

    void ellipse(dvec3 center, dvec3 one_axis, dvec3 other_axis, glm::vec3 color) {
        constexpr int sides = 64;
        const auto corner = [&](int side) {
            const double angle = 2 * std::numbers::pi * side / sides;
            return center + std::cos(angle) * one_axis + std::sin(angle) * other_axis;
        };
        for (int side = 0; side < sides; ++side) line(corner(side), corner(side + 1), color);
    }

    std::vector<evidence::Splat> take() { return std::move(dots_); }

private:
    double spacing_;
    std::vector<evidence::Splat> dots_;
};

void outline(const optics::Medium& medium, Pen& pen) {
    const glm::vec3 color(0.5F);
    const auto [low, high] = bounds_of(medium);
    const glm::dmat3 reach((high.x - low.x) / 2, 0, 0, 0, (high.y - low.y) / 2, 0, 0, 0, (high.z - low.z) / 2);
    const dvec3 center = (low + high) / 2.0;
    for (int axis = 0; axis < 3; ++axis) {
        const dvec3 one = reach[(axis + 1) % 3];
        const dvec3 other = reach[(axis + 2) % 3];
        if (medium.kind != optics::MediumKind::volume && medium.kind != optics::MediumKind::grin_rod) {
            pen.ellipse(center, one, other, color);
            continue;
        }
        for (const dvec3 edge : {one + other, one - other, other - one, -one - other}) {
            pen.line(center + edge - reach[axis], center + edge + reach[axis], color);
        }
    }
}

/// Blue for the sky and amber for a hit; green once it is through a portal or a throat; red if it is lost.
glm::vec3 color_of(const optics::RayEnd& end, bool has_jumped) {
    if (has_jumped) return {0.2F, 2.0F, 0.5F};
    if (end.outcome == optics::Outcome::hit) return {2.5F, 1.1F, 0.15F};
    return end.outcome == optics::Outcome::escaped ? glm::vec3(0.15F, 0.8F, 2.5F) : glm::vec3(2.5F, 0.1F, 0.1F);
}

}  // namespace

std::vector<evidence::Splat> dot_ray_paths(const fieldloom::scene::Optics& optics) {
    const optics::World& world = optics.world;
    const optics::Eye eye = optics.eye_at(optics.path.time_at(0));
    std::vector<optics::Ray> rays;
    rays.reserve(rays_in_a_column + rays_in_a_row);
    for (int ray = 0; ray < rays_in_a_column; ++ray)
        rays.push_back(camera_ray(eye, {1, 1}, {0.5, (ray + 0.5) / rays_in_a_column}).ray);
    for (int ray = 0; ray < rays_in_a_row; ++ray)
        rays.push_back(camera_ray(eye, {1, 1}, {(ray + 0.5) / rays_in_a_row, 0.5}).ray);
    std::vector<std::vector<optics::PathPoint>> paths;
    const std::vector<optics::RayEnd> ends =
        optics::CpuTracer(world, optics::Precision::f32).trace(rays, world.stepping, paths);

    const double distance = optics.look_note().distance;
    Pen pen(distance);
    for (std::size_t ray = 0; ray < rays.size(); ++ray) {
        const std::vector<optics::PathPoint>& path = paths[ray];
        bool has_jumped = false;
        for (std::size_t point = 1; point < path.size() && path[point - 1].length < 6 * distance; ++point) {
            has_jumped |= path[point].follows_jump;
            if (!path[point].follows_jump)
                pen.line(path[point - 1].position, path[point].position, color_of(ends[ray], has_jumped));
        }
    }
    for (const optics::Medium& medium : world.media) outline(medium, pen);
    for (const optics::Portal& portal : world.portals) {
        for (const optics::PortalMouth& mouth : {portal.a, portal.b}) {
            const glm::dmat3 axes = optics::frame_about(mouth.normal, mouth.up) * portal.radius;
            pen.ellipse(mouth.center, axes[0], axes[1], color_of({}, true));
        }
    }
    return pen.take();
}

}  // namespace fieldloom::clients::scene
