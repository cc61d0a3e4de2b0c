#pragma once

#include <array>
#include <glm/vec2.hpp>
#include <optional>
#include <span>

#include "fieldloom/core/space/estimate.hpp"

namespace fieldloom::vision {

/// A pinhole with square pixels and two terms of radial distortion (Brown, 1966).
struct Lens {
    enum Term { focal_px, centre_x_px, centre_y_px, k1, k2, term_count };

    glm::ivec2 size{0};
    std::array<double, term_count> terms{};

    /// The same lens, where its picture is shown as large as fits another size, in the middle.
    Lens fitted_to(glm::ivec2 other) const;
    /// X right and Y down, on the plane 1 ahead.
    glm::dvec2 undistort(glm::dvec2 pixel) const;
};

/// From a point with X right, Y down and Z ahead. Any number type will do, so that a solver can differentiate it.
template <typename Number>
std::array<Number, 2> through_lens(const Number* terms, const Number* point) {
    const Number x = point[0] / point[2];
    const Number y = point[1] / point[2];
    const Number square = x * x + y * y;
    const Number scale = terms[Lens::focal_px] * (1.0 + square * (terms[Lens::k1] + square * terms[Lens::k2]));
    return {terms[Lens::centre_x_px] + scale * x, terms[Lens::centre_y_px] + scale * y};
}

/// A calibrated camera in the room.
struct Camera {
    Lens lens;
    glm::dvec3 position{0};
    glm::dmat3 axes{1};   ///< Its right, down and ahead.
    double error_px = 0;  ///< One standard deviation of what the calibration's own error does to a pixel.

    Camera fitted_to(glm::ivec2 size) const;
    /// Empty for what is behind it, or far outside its picture.
    std::optional<glm::dvec2> project(glm::dvec3 point) const;
    /// A unit vector.
    glm::dvec3 ray(glm::dvec2 pixel) const;
};

/// Where one camera saw a point.
struct Sight {
    const Camera* camera = nullptr;
    glm::dvec2 pixel{0};
    double error_px = 1;  ///< One standard deviation, each way.
};

struct Triangulation {
    core::Estimate place;
    double misfit = 0;  ///< Chi-square, with twice as many degrees of freedom as sights, less three.
};

/// The point that fits the pixels best. Empty for fewer than two rays, or rays that do not meet ahead.
std::optional<Triangulation> triangulate(std::span<const Sight> sights);

}  // namespace fieldloom::vision
