#pragma once

#include <glm/vec3.hpp>
#include <optional>
#include <vector>

namespace fieldloom::optics {

/// Who holds the camera.
enum class Observer {
    zero_angular_momentum,  ///< Hovers, and is carried round by a spinning hole. Elsewhere it is at rest.
    at_rest,                ///< Keeps its coordinates, which nothing can inside an ergosphere.
    moving,
};

/// A pinhole, in the scene's coordinates.
struct Camera {
    glm::dvec3 position{0, -1, 0};
    glm::dvec3 look_at{0};
    glm::dvec3 up{0, 0, 1};
    double fov_degrees = 45;  ///< Vertical.
    Observer observer = Observer::zero_angular_momentum;
    /// A moving observer's, as a share of light's speed, as one of zero angular momentum at its place measures it.
    std::optional<glm::dvec3> velocity;
    /// Counts where there is no `velocity`: the coordinates' change in a unit of time, in which light goes one length.
    glm::dvec3 travel{0};

    bool operator==(const Camera&) const = default;
};

struct CameraKey {
    double time = 0;
    Camera camera;
};

/// A natural cubic spline through keys, so that neither the velocity nor the acceleration jumps.
class CameraPath {
public:
    /// One key or more, with rising times. The first says who the observer is.
    explicit CameraPath(std::vector<CameraKey> keys);
    CameraPath() : CameraPath(std::vector<CameraKey>(1)) {}

    const std::vector<CameraKey>& keys() const { return keys_; }
    /// 0 gives the first key's time, and 1 the last's.
    double time_at(double share) const;
    /// The last key that is not later, or else the first.
    std::size_t key_before(double time) const;
    Camera at(double time) const;

private:
    std::vector<CameraKey> keys_;
    std::vector<std::vector<double>> values_;  ///< For each number of a camera, its value at every key,
    std::vector<std::vector<double>> bends_;   ///< and its second derivative.
};

}  // namespace fieldloom::optics
