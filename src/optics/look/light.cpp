#include "fieldloom/optics/look/light.hpp"

#include "fieldloom/optics/lanes/lanes.hpp"

namespace fieldloom::optics {
namespace single {
namespace {

#include "fieldloom/optics/look/shaders/camera.glsl"
#include "fieldloom/optics/look/shaders/frequency.glsl"

Quad quad_of(glm::dvec4 numbers) {
    return {numbers.x, numbers.y, numbers.z, numbers.w};
}

}  // namespace
}  // namespace single

using single::lane_of;

CameraRay camera_ray(const Eye& eye, glm::uvec2 size, glm::dvec2 place) {
    using single::quad_of;
    const single::Lens lens{quad_of(eye.lens[0]), quad_of(eye.lens[1]), quad_of(eye.lens[2]), quad_of(eye.lens[3]),
                            quad_of(eye.lens[4])};
    const glm::dvec2 offset = (place - glm::dvec2(size) / 2.0) / static_cast<double>(size.y);
    const single::Aim aim = single::aim_at(lens, offset.x, offset.y);
    const glm::dvec3 direction(lane_of(aim.direction.x, 0), lane_of(aim.direction.y, 0), lane_of(aim.direction.z, 0));
    return {{.origin = eye.position(), .direction = direction, .is_bound = any_lane(aim.is_bound)},
            lane_of(aim.frequency, 0)};
}

std::optional<double> redshift(const World& world, const Look& look, glm::dvec3 origin, const RayEnd& end,
                               std::optional<double> frequency) {
    if (end.outcome != Outcome::hit && end.outcome != Outcome::escaped) return std::nullopt;
    const Spacetime hole = spacetime_of(world);
    if (hole.mass == 0) return 1 / frequency.value_or(1) - 1;
    const auto from_hole = [&](glm::dvec3 position) {
        const glm::dvec3 point = (position - hole.center) / hole.mass;
        return single::Vec3(point.x, point.y, point.z);
    };
    const double momentum = end.angular_momentum / hole.mass;
    const auto hovering = [&](glm::dvec3 position) {
        return single::hovering_frequency(from_hole(position), hole.spin, end.energy, momentum);
    };
    single::Real sent = end.outcome == Outcome::hit ? hovering(end.position) : end.energy;
    if (end.outcome == Outcome::hit && look.finishes.at(end.object).accretion) {
        const double turn = world.objects[end.object].normal.z > 0 ? 1 : -1;
        sent = single::orbiting_frequency(sqrt(single::squared_radius(from_hole(end.position), hole.spin)), hole.spin,
                                          turn, end.energy, momentum);
    }
    return lane_of(sent, 0) / (frequency ? *frequency : lane_of(hovering(origin), 0)) - 1;
}

}  // namespace fieldloom::optics
