#pragma once

#include <array>
#include <cstdint>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <glm/vec3.hpp>
#include <optional>
#include <string_view>

namespace fieldloom::optics {

/// As shared/ending.glsl numbers them.
enum class Outcome { hit, escaped, absorbed, exhausted };
constexpr std::array<std::string_view, 4> outcome_names{"hit", "escaped", "absorbed", "exhausted"};

struct Ray {
    glm::dvec3 origin{0};
    glm::dvec3 direction{0, 0, 1};  ///< Of the curve in the world's coordinates. Of any length but 0.
    /// What RayEnd::closest_approach is measured to. By default the nearest centre of a medium, or else the origin.
    std::optional<glm::dvec3> target;
    /// Inside an ergosphere a direction belongs to two rays. This picks that of negative energy.
    bool is_bound = false;
};

/// Also for lengths whose squares are out of range.
inline glm::dvec3 unit_direction(glm::dvec3 direction) {
    const glm::dvec3 sizes = abs(direction);
    return normalize(direction / glm::max(glm::max(sizes.x, sizes.y), sizes.z));
}

/// Where a ray ended, and what happened on the way.
struct RayEnd {
    Outcome outcome = Outcome::exhausted;
    std::int32_t object = -1;  ///< Its place in World::objects, for a hit.
    glm::dvec3 position{0};
    glm::dvec3 direction{0};  ///< Of length 1.
    glm::dvec3 normal{0};     ///< For a hit: of length 1, out of a solid and along a flat shape's own normal.
    std::uint32_t steps = 0;
    std::uint32_t throats = 0;
    std::uint32_t portals = 0;
    std::uint32_t boundaries = 0;  ///< How often it entered, left or was reflected by a medium.
    std::uint32_t media = 0;       ///< Bit (i mod 24) is set if it was ever in World::media[i].

    /// The light's conserved energy, and its angular momentum about a black hole's axis, positive with positive spin.
    /// They are scaled so that the ray starts with a coordinate speed of 1. With no black hole they are 1 and 0.
    double energy = 1;
    double angular_momentum = 0;

    double length = 0;            ///< Of the path, in coordinates.
    double travel_time = 0;       ///< With c = 1: the optical path length, or the coordinate time of a metric.
    double bending = 0;           ///< All the angles through which the direction turned, in radians. Portals add none.
    double closest_approach = 0;  ///< In coordinates.
    glm::dvec3 closest_point{0};
};

struct PathPoint {
    glm::dvec3 position{0};
    glm::dvec3 direction{0};  ///< Of length 1.
    double length = 0;        ///< So far.
    std::uint32_t throats = 0;
    bool follows_jump = false;  ///< The ray came from the point before through a portal or a throat.
};

}  // namespace fieldloom::optics
