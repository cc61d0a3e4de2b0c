#pragma once

#include <glm/geometric.hpp>
#include <glm/trigonometric.hpp>
#include <glm/vec3.hpp>

namespace fieldloom::evidence {

/// A pinhole in a right-handed world.
struct Camera {
    glm::vec3 position{0, 0, 1};
    glm::vec3 look_at{0};
    glm::vec3 up{0, 1, 0};
    float fov_degrees = 45;  ///< Vertical.

    bool operator==(const Camera&) const = default;

    glm::vec3 forward() const { return glm::normalize(look_at - position); }
    glm::vec3 right() const { return glm::normalize(glm::cross(forward(), up)); }
    glm::vec3 down() const { return glm::cross(forward(), right()); }
    /// In picture heights.
    float focal_length() const { return 0.5F / glm::tan(glm::radians(fov_degrees) / 2); }

    /// X and Y are in picture heights, right and down from the picture's centre. Z is the distance along forward().
    glm::vec3 project(glm::vec3 point) const {
        const glm::vec3 ray = point - position;
        const float depth = glm::dot(ray, forward());
        const float scale = focal_length() / depth;
        return {glm::dot(ray, right()) * scale, glm::dot(ray, down()) * scale, depth};
    }
};

}  // namespace fieldloom::evidence
