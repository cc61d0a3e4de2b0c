#include "fieldloom/vision/camera.hpp"

#include <algorithm>
#include <glm/vector_relational.hpp>

namespace fieldloom::vision {

Lens Lens::fitted_to(glm::ivec2 other) const {
    const glm::dvec2 ratios = glm::dvec2(other) / glm::dvec2(size);
    const double scale = std::min(ratios.x, ratios.y);
    const glm::dvec2 border = (glm::dvec2(other) - glm::dvec2(size) * scale) / 2.0;
    return {other,
            {terms[focal_px] * scale, terms[centre_x_px] * scale + border.x, terms[centre_y_px] * scale + border.y,
             terms[k1], terms[k2]}};
}

glm::dvec2 Lens::undistort(glm::dvec2 pixel) const {
    const glm::dvec2 seen = (pixel - glm::dvec2(terms[centre_x_px], terms[centre_y_px])) / terms[focal_px];
    double scale = 1;
    for (int round = 0; round < 8; ++round) {
        const double square = glm::dot(seen, seen) * scale * scale;
        const double slope = 1 + square * (3 * terms[k1] + 5 * square * terms[k2]);
        scale -= (scale * (1 + square * (terms[k1] + square * terms[k2])) - 1) / std::max(slope, 0.2);
    }
    return seen * scale;
}

Camera Camera::fitted_to(glm::ivec2 size) const {
    const Lens fitted = lens.fitted_to(size);
    return {fitted, position, axes, error_px * fitted.terms[Lens::focal_px] / lens.terms[Lens::focal_px]};
}

std::optional<glm::dvec2> Camera::project(glm::dvec3 point) const {
    const glm::dvec3 local = (point - position) * axes;
    // Far out, the polynomial folds back into the picture.
    const double widest = 0.8 * glm::length(glm::dvec2(lens.size)) / lens.terms[Lens::focal_px];
    if (!(glm::length(glm::dvec2(local)) < widest * local.z)) return std::nullopt;
    const auto [x, y] = through_lens(lens.terms.data(), &local.x);
    return glm::dvec2(x, y);
}

glm::dvec3 Camera::ray(glm::dvec2 pixel) const {
    return glm::normalize(axes * glm::dvec3(lens.undistort(pixel), 1));
}

std::optional<Triangulation> triangulate(std::span<const Sight> sights) {
    glm::dmat3 normal(0);
    glm::dvec3 pull(0);
    for (const Sight& sight : sights) {
        const glm::dmat3 across = core::spindle(sight.camera->ray(sight.pixel), 0, 1);
        normal += across;
        pull += across * sight.camera->position;
    }
    constexpr double parallel = 1e-4;  // Two rays 0.4 degrees apart.
    if (glm::determinant(normal) < parallel) return std::nullopt;
    Triangulation found{{glm::inverse(normal) * pull}};
    for (int round = 0; round < 3; ++round) {
        normal = glm::dmat3(0);
        pull = glm::dvec3(0);
        found.misfit = 0;
        for (const Sight& sight : sights) {
            constexpr double nudge_m = 1e-5;
            const auto pixel = sight.camera->project(found.place.mean);
            if (!pixel) return std::nullopt;
            glm::dmat3x2 slopes;
            for (int axis = 0; axis < 3; ++axis) {
                const auto nudged = sight.camera->project(found.place.mean + glm::dmat3(nudge_m)[axis]);
                slopes[axis] = (nudged.value_or(*pixel) - *pixel) / (nudge_m * sight.error_px);
            }
            const glm::dvec2 miss = (sight.pixel - *pixel) / sight.error_px;
            normal += glm::transpose(slopes) * slopes;
            pull += miss * slopes;
            found.misfit += glm::dot(miss, miss);
        }
        found.place.covariance = glm::inverse(normal);
        found.place.mean += found.place.covariance * pull;
    }
    return found;
}

}  // namespace fieldloom::vision
