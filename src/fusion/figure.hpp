#pragma once

#include <vector>

#include "fieldloom/core/space/estimate.hpp"
#include "fieldloom/evidence/resource.hpp"

namespace fieldloom::fusion {

/// A mesh of simple shapes, given with Z up and kept in the engine's axes.
class Figure {
public:
    void add_rod(glm::dvec3 from, glm::dvec3 to, double radius, glm::vec3 color);
    /// Its edges are twice the two vectors.
    void add_plate(glm::dvec3 centre, glm::dvec3 across, glm::dvec3 along, glm::vec3 color);
    void add_ball(glm::dvec3 centre, double radius, glm::vec3 color);
    /// The three principal ellipses of an estimate's envelope.
    void add_envelope(const core::Estimate& estimate, double radius, glm::vec3 color);

    /// It must not be empty, and must outlive the resource.
    evidence::Resource declare(evidence::Key key, std::uint64_t version) const;

private:
    void add_vertex(glm::dvec3 position, glm::dvec3 normal, glm::vec3 color);
    /// Joins the last vertices, which are rows of `columns`, into a sheet.
    void join(std::uint32_t rows, std::uint32_t columns);

    std::vector<evidence::Vertex> vertices_;
    std::vector<std::uint32_t> indices_;
};

}  // namespace fieldloom::fusion
