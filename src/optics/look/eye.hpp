#pragma once

#include <array>
#include <glm/vec2.hpp>
#include <glm/vec4.hpp>
#include <string_view>

#include "fieldloom/optics/look/camera.hpp"
#include "fieldloom/optics/world.hpp"

namespace fieldloom::optics {

/// All of a world that an observer's frame depends on. With no mass and no throat it is flat.
struct Spacetime {
    glm::dvec3 center{0};
    double mass = 0;
    double spin = 0;  ///< a/M.
    double throat_radius = 0;
    double escape_radius = 0;
};

Spacetime spacetime_of(const World& world);

/// A camera in its observer's own frame.
struct Eye {
    /// As Lens in shaders/camera.glsl: the position and focal length; the observer's drift; right, down and forward.
    std::array<glm::dvec4, 5> lens{};
    /// It stands inside a throat's sphere, which is the far side turned inside out.
    bool is_beyond_throat = false;

    glm::dvec3 position() const { return lens[0]; }
    bool operator==(const Eye&) const = default;
};

/// Why there can be no such camera, and which of its fields to blame. Both are empty if there can.
struct CameraFault {
    std::string_view key;
    std::string_view why;

    explicit operator bool() const { return !why.empty(); }
};

CameraFault find_fault(const Camera& camera, const Spacetime& spacetime);

/// These two need a camera with no fault. The first gives what Camera::velocity would say, for any observer.
glm::dvec3 velocity_of(const Camera& camera, const Spacetime& spacetime);
Eye eye_of(const Camera& camera, const Spacetime& spacetime);

}  // namespace fieldloom::optics
