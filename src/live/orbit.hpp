#pragma once

#include <array>
#include <glm/vec2.hpp>

#include "fieldloom/core/documents.hpp"
#include "fieldloom/evidence/camera.hpp"
#include "fieldloom/evidence/frame.hpp"

namespace fieldloom::live {

/// The camera that circles the centre of the Grid. Y is up, and drags are in picture heights, right and down.
struct Orbit {
    glm::vec3 target{0};        ///< The Grid's centre. Panning keeps its height.
    double yaw_degrees = 0;     ///< At 0 the camera is on the target's +Z side, and at 90 on its +X side.
    double pitch_degrees = 25;  ///< Above the ground.
    double distance = 8;

    static core::Schema schema();
    static Orbit read(const core::Documents& documents);
    void write(core::Documents& documents) const;

    /// The world turns with the pointer.
    void turn(glm::vec2 drag);
    /// Each step towards the target takes the same share off the distance.
    void zoom(double steps);
    /// The ground slides with the pointer.
    void pan(glm::vec2 drag);

    evidence::Camera camera() const;
    float grid_radius() const { return static_cast<float>(distance) * 0.6F; }
};

/// Lines through the world's origin, at powers of ten that follow the zoom.
class Grid {
public:
    void state(const Orbit& orbit, float brightness, evidence::Frame& frame);

private:
    std::array<glm::vec2, 3> lines_{};
    std::uint64_t version_ = 0;
};

}  // namespace fieldloom::live
