// Rays are traced backwards, in the time T = −t of docs/optics-method.md, so every velocity here is reversed.
#include "fieldloom/optics/look/eye.hpp"

#include <cmath>
#include <glm/geometric.hpp>
#include <glm/trigonometric.hpp>

namespace fieldloom::optics {
namespace {

using glm::dvec3;
using glm::dvec4;

/// The metric at one point, in Kerr and Schild's form. A vector's w is its part along T.
struct Metric {
    Metric(dvec3 position, const Spacetime& spacetime) : point(position - spacetime.center) {
        if (spacetime.mass == 0) return;
        const double a = spacetime.spin * spacetime.mass;
        const double half_excess = (dot(point, point) - a * a) / 2;
        const double squared = half_excess + std::hypot(half_excess, a * point.z);
        const double r = std::sqrt(squared);
        is_outside_horizon = r > spacetime.mass * (1 + std::sqrt(1 - spacetime.spin * spacetime.spin));
        f = 2 * spacetime.mass * r * squared / (squared * squared + a * a * point.z * point.z);
        l = {(r * point.x - a * point.y) / (squared + a * a), (r * point.y + a * point.x) / (squared + a * a),
             point.z / r, 1};
        const double wide = squared + a * a;
        const double delta = wide - 2 * spacetime.mass * r;
        dragging = 2 * spacetime.mass * a * r / (wide * wide - a * a * delta * (1 - point.z * point.z / squared));
    }

    double product(dvec4 a, dvec4 b) const { return dot(dvec3(a), dvec3(b)) - a.w * b.w + f * dot(l, a) * dot(l, b); }
    dvec4 unit(dvec4 a) const { return a / std::sqrt(std::abs(product(a, a))); }
    dvec4 hovering() const { return unit({dragging * point.y, -dragging * point.x, 0, 1}); }

    /// The hovering observer's own axes, by Gram and Schmidt from these directions in turn.
    std::array<dvec4, 3> axes(const std::array<dvec3, 3>& directions) const {
        std::array<dvec4, 3> found{};
        for (std::size_t axis = 0; axis < 3; ++axis) {
            dvec4 rest(directions[axis], 0);
            rest += product(rest, hovering()) * hovering();
            for (std::size_t done = 0; done < axis; ++done) rest -= product(rest, found[done]) * found[done];
            found[axis] = unit(rest);
        }
        return found;
    }

    dvec3 point;
    double f = 0;
    dvec4 l{0};
    double dragging = 0;  ///< The angular velocity of an observer with no angular momentum.
    bool is_outside_horizon = true;
};

/// Forward, right and down.
std::array<dvec3, 3> bearings_of(const Camera& camera) {
    const dvec3 forward = normalize(camera.look_at - camera.position);
    const dvec3 right = normalize(cross(forward, camera.up));
    return {forward, right, cross(forward, right)};
}

/// Of an observer given by its coordinates' change. A wormhole's chart only stretches lengths, so its frames are those
/// of flat space.
dvec4 motion_of(const Camera& camera, const Spacetime& spacetime) {
    if (camera.observer == Observer::at_rest) return {0, 0, 0, 1};
    if (spacetime.throat_radius == 0) return {-camera.travel, 1};
    const double nearness = spacetime.throat_radius / (2 * distance(camera.position, spacetime.center));
    return {-camera.travel * (1 + nearness * nearness), 1};
}

bool is_given_by_motion(const Camera& camera) {
    return camera.observer == Observer::at_rest || (camera.observer == Observer::moving && !camera.velocity);
}

}  // namespace

Spacetime spacetime_of(const World& world) {
    Spacetime spacetime{.escape_radius = world.escape_radius};
    for (const Medium& medium : world.media) {
        if (!is_metric(medium.kind)) continue;
        spacetime.center = medium.center;
        if (medium.kind == MediumKind::ellis) spacetime.throat_radius = medium.throat_radius;
        if (medium.kind != MediumKind::ellis) spacetime.mass = medium.mass;
        if (medium.kind == MediumKind::kerr) spacetime.spin = medium.spin;
    }
    return spacetime;
}

CameraFault find_fault(const Camera& camera, const Spacetime& spacetime) {
    const dvec3 forward = normalize(camera.look_at - camera.position);
    if (!std::isfinite(forward.x + forward.y + forward.z))
        return {"position", "'position' and 'look_at' must be apart"};
    if (!(length(cross(forward, normalize(camera.up))) > 1e-5)) {
        return {"up", "'up' must not lie along the line of sight; from above, write up = [0, 1, 0]"};
    }
    const Metric metric(camera.position, spacetime);
    if (!metric.is_outside_horizon) return {"position", "the camera is inside the black hole's horizon"};
    const double inverted = std::pow(spacetime.throat_radius / 2, 2) / length(metric.point);
    if (length(camera.position) >= spacetime.escape_radius ||
        (spacetime.throat_radius > 0 && inverted + length(spacetime.center) >= spacetime.escape_radius)) {
        return {"position", "the camera is beyond 'escape_radius', where rays end"};
    }
    const dvec4 motion = motion_of(camera, spacetime);
    if (is_given_by_motion(camera) && !(metric.product(motion, motion) < 0)) {
        if (camera.observer == Observer::at_rest)
            return {"observer", "no observer can be static inside the ergosphere"};
        return {"time", "the camera moves faster than light, which goes one length in a unit of 'time'"};
    }
    if (camera.velocity && !(length(*camera.velocity) < 1))
        return {"velocity", "'velocity' must be below light's, which is 1"};
    return {};
}

dvec3 velocity_of(const Camera& camera, const Spacetime& spacetime) {
    if (!is_given_by_motion(camera)) return camera.velocity.value_or(dvec3(0));
    const Metric metric(camera.position, spacetime);
    const std::array<dvec3, 3> bearings = bearings_of(camera);
    const std::array<dvec4, 3> axes = metric.axes(bearings);
    const dvec4 motion = motion_of(camera, spacetime);
    dvec3 velocity(0);
    for (std::size_t axis = 0; axis < 3; ++axis) velocity += bearings[axis] * metric.product(motion, axes[axis]);
    return velocity / metric.product(motion, metric.hovering());
}

Eye eye_of(const Camera& camera, const Spacetime& spacetime) {
    const Metric metric(camera.position, spacetime);
    const std::array<dvec3, 3> bearings = bearings_of(camera);
    const std::array<dvec4, 3> axes = metric.axes(bearings);
    const dvec3 reversed = -velocity_of(camera, spacetime);
    const double gamma = 1 / std::sqrt(1 - dot(reversed, reversed));
    dvec4 drift = gamma * metric.hovering();
    for (std::size_t axis = 0; axis < 3; ++axis) drift += gamma * dot(reversed, bearings[axis]) * axes[axis];

    // A boost with no turn, so that aberration alone tells the two observers' pictures apart.
    const auto boosted = [&](std::size_t axis) {
        return axes[axis] + gamma * dot(reversed, bearings[axis]) / (1 + gamma) * (metric.hovering() + drift);
    };
    const auto with_energy = [&](dvec4 vector) { return dvec4(dvec3(vector), -metric.product(vector, {0, 0, 0, 1})); };
    return {{dvec4(camera.position, 0.5 / std::tan(glm::radians(camera.fov_degrees) / 2)), with_energy(drift),
             with_energy(boosted(1)), with_energy(boosted(2)), with_energy(boosted(0))},
            length(metric.point) < spacetime.throat_radius / 2};
}

}  // namespace fieldloom::optics
