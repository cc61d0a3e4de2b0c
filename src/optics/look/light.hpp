#pragma once

#include <optional>

#include "fieldloom/optics/look/eye.hpp"
#include "fieldloom/optics/look/look.hpp"
#include "fieldloom/optics/ray.hpp"

// The shading's own sums, for single rays and in double precision.
namespace fieldloom::optics {

struct CameraRay {
    Ray ray;               ///< Its direction has length 1.
    double frequency = 1;  ///< That the observer sees, on the scale of RayEnd::energy.
};

/// Through a place in pixels, right and down from the top left corner, so that pixels' centres end in .5.
CameraRay camera_ray(const Eye& eye, glm::uvec2 size, glm::dvec2 place);

/// z: the wavelength seen over the one sent, less 1. The sender is an accretion disk's gas, the sky at rest at
/// infinity, or else has no angular momentum. So has the observer at `origin`, unless a camera ray's `frequency` is
/// given. Nothing for a ray that brings no light.
std::optional<double> redshift(const World& world, const Look& look, glm::dvec3 origin, const RayEnd& end,
                               std::optional<double> frequency = {});

}  // namespace fieldloom::optics
