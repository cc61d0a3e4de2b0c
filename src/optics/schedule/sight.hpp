#pragma once

#include <glm/geometric.hpp>
#include <glm/mat3x3.hpp>
#include <glm/trigonometric.hpp>
#include <optional>

#include "fieldloom/optics/look/light.hpp"
#include "fieldloom/optics/schedule/tiles.hpp"

namespace fieldloom::optics::schedule {

/// A camera as if light were straight: for first guesses, and to carry probes through a slight move.
/// Places on the screen are in pixels from the top left corner, so that pixels' centres end in .5.
struct Pinhole {
    Pinhole() = default;
    Pinhole(const Camera& camera, const TileGrid& screen)
        : grid(screen),
          position(camera.position),
          focal_px(grid.height / (2 * std::tan(glm::radians(camera.fov_degrees) / 2))) {
        axes[2] = normalize(camera.look_at - camera.position);
        axes[0] = normalize(cross(axes[2], camera.up));
        axes[1] = cross(axes[2], axes[0]);
    }

    glm::dvec2 middle() const { return glm::dvec2(grid.width, grid.height) / 2.0; }
    /// Right, down and ahead.
    glm::dvec3 seen(glm::dvec3 point) const { return (point - position) * axes; }
    glm::dvec3 direction_at(glm::dvec2 place) const { return normalize(axes * glm::dvec3(place - middle(), focal_px)); }
    /// Nothing for a point that is not ahead.
    std::optional<glm::dvec2> project(glm::dvec3 point) const {
        const glm::dvec3 own = seen(point);
        if (own.z <= 0) return std::nullopt;
        return middle() + glm::dvec2(own) * (focal_px / own.z);
    }
    bool is_near_screen(glm::dvec2 place, double margin_px) const {
        const glm::dvec2 beyond = abs(place - middle()) - middle();
        return beyond.x <= margin_px && beyond.y <= margin_px;
    }

    TileGrid grid;
    glm::dvec3 position{0};
    glm::dmat3 axes{1};
    double focal_px = 1;
};

/// What a frame is seen through.
struct Sight {
    Ray ray_at(glm::dvec2 place, std::optional<glm::dvec3> target = {}) const {
        Ray ray = camera_ray(eye, {grid.width, grid.height}, place).ray;
        ray.target = target;
        return ray;
    }

    Camera camera;
    Eye eye;  ///< Of that camera.
    TileGrid grid;
};

}  // namespace fieldloom::optics::schedule
