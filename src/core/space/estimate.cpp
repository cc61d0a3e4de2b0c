#include "fieldloom/core/space/estimate.hpp"

#include <Eigen/Eigenvalues>
#include <glm/common.hpp>
#include <glm/exponential.hpp>

namespace fieldloom::core {

void Box::include(glm::dvec3 point) {
    low = glm::min(low, point);
    high = glm::max(high, point);
}

Axes principal_axes(const glm::dmat3& symmetric) {
    Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver;
    solver.computeDirect(Eigen::Map<const Eigen::Matrix3d>(&symmetric[0][0]));
    Axes axes;
    for (int axis = 0; axis < 3; ++axis) {
        const auto direction = solver.eigenvectors().col(2 - axis);
        axes.variances[axis] = std::max(solver.eigenvalues()[2 - axis], 0.0);
        axes.directions[axis] = {direction.x(), direction.y(), direction.z()};
    }
    axes.directions[2] = glm::cross(axes.directions[0], axes.directions[1]);
    return axes;
}

glm::dmat3 spindle(glm::dvec3 direction, double along, double across) {
    return glm::dmat3(across * across) + glm::outerProduct(direction, direction) * (along * along - across * across);
}

glm::dvec3 envelope_radii(const Estimate& estimate) {
    return glm::sqrt(principal_axes(estimate.covariance).variances * envelope_bound);
}

bool envelope_holds(const Estimate& estimate, glm::dvec3 point) {
    return quadratic_form(glm::inverse(estimate.covariance), point - estimate.mean) <= envelope_bound;
}

double disagreement(const Estimate& a, const Estimate& b) {
    return quadratic_form(glm::inverse(a.covariance + b.covariance), a.mean - b.mean);
}

Estimate merge(const Estimate& a, const Estimate& b) {
    const glm::dmat3 gain = a.covariance * glm::inverse(a.covariance + b.covariance);
    return {a.mean + gain * (b.mean - a.mean), gain * b.covariance};
}

Estimate either(std::span<const Estimate> estimates) {
    const double share = 1 / static_cast<double>(estimates.size());
    Estimate all{glm::dvec3(0), glm::dmat3(0)};
    for (const Estimate& one : estimates) all.mean += one.mean * share;
    for (const Estimate& one : estimates) {
        all.covariance += (one.covariance + glm::outerProduct(one.mean - all.mean, one.mean - all.mean)) * share;
    }
    return all;
}

}  // namespace fieldloom::core
