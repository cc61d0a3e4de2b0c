#pragma once

#include <glm/geometric.hpp>
#include <glm/mat3x3.hpp>
#include <glm/matrix.hpp>
#include <glm/vec3.hpp>
#include <span>

/// Places in a room, in metres with Z up, and how well they are known.
namespace fieldloom::core {

struct Box {
    glm::dvec3 low{0};
    glm::dvec3 high{0};

    glm::dvec3 centre() const { return (low + high) / 2.0; }
    glm::dvec3 size() const { return high - low; }
    void include(glm::dvec3 point);
};

/// A Gaussian.
struct Estimate {
    glm::dvec3 mean{0};
    glm::dmat3 covariance{1};
};

/// A symmetric matrix's eigenvalues, largest first, and its eigenvectors as the columns of a rotation.
struct Axes {
    glm::dvec3 variances{0};
    glm::dmat3 directions{1};
};

Axes principal_axes(const glm::dmat3& symmetric);

inline double quadratic_form(const glm::dmat3& matrix, glm::dvec3 vector) {
    return glm::dot(vector, matrix * vector);
}

/// The covariance of an error of `along` in a unit direction, and of `across` at right angles to it.
glm::dmat3 spindle(glm::dvec3 direction, double along, double across);

/// The 95th percentile of chi-square with three degrees of freedom, which bounds an envelope.
constexpr double envelope_bound = 7.8147;

/// The half axes of the ellipsoid that holds the truth 95 times in 100, longest first.
glm::dvec3 envelope_radii(const Estimate& estimate);
bool envelope_holds(const Estimate& estimate, glm::dvec3 point);

/// Chi-square, with three degrees of freedom, of the thought that two independent estimates are of one place.
double disagreement(const Estimate& a, const Estimate& b);
/// What two independent estimates of one place say together.
Estimate merge(const Estimate& a, const Estimate& b);
/// The spread of a place that any one of them may be right about. There must be at least one.
Estimate either(std::span<const Estimate> estimates);

}  // namespace fieldloom::core
