#include "fieldloom/fusion/figure.hpp"

#include <glm/common.hpp>
#include <glm/exponential.hpp>
#include <numbers>

#include "fieldloom/evidence/axes.hpp"

namespace fieldloom::fusion {
namespace {

glm::dvec2 on_circle(std::uint32_t step, std::uint32_t steps) {
    const double angle = 2 * std::numbers::pi * step / steps;
    return {std::cos(angle), std::sin(angle)};
}

}  // namespace

void Figure::add_vertex(glm::dvec3 position, glm::dvec3 normal, glm::vec3 color) {
    vertices_.push_back(
        {.position = evidence::to_engine(position), .normal = evidence::to_engine(normal), .color{color, 1}});
}

void Figure::join(std::uint32_t rows, std::uint32_t columns) {
    const auto first = static_cast<std::uint32_t>(vertices_.size()) - rows * columns;
    for (std::uint32_t row = 0; row + 1 < rows; ++row) {
        for (std::uint32_t at = first + row * columns; at + 1 < first + (row + 1) * columns; ++at) {
            indices_.insert(indices_.end(), {at, at + 1, at + columns + 1, at, at + columns + 1, at + columns});
        }
    }
}

void Figure::add_rod(glm::dvec3 from, glm::dvec3 to, double radius, glm::vec3 color) {
    constexpr std::uint32_t sides = 4;
    if (from == to) return;
    const glm::dmat3 axes = core::principal_axes(glm::outerProduct(to - from, to - from)).directions;
    const glm::dvec3 second = glm::cross(glm::normalize(to - from), axes[1]);
    for (const glm::dvec3 end : {from, to}) {
        for (std::uint32_t side = 0; side <= sides; ++side) {
            const glm::dvec3 out = glm::dmat2x3(axes[1], second) * on_circle(side, sides);
            add_vertex(end + out * radius, out, color);
        }
    }
    join(2, sides + 1);
}

void Figure::add_plate(glm::dvec3 centre, glm::dvec3 across, glm::dvec3 along, glm::vec3 color) {
    for (const double y : {-1, 1}) {
        for (const double x : {-1, 1})
            add_vertex(centre + x * across + y * along, glm::normalize(glm::cross(across, along)), color);
    }
    join(2, 2);
}

void Figure::add_ball(glm::dvec3 centre, double radius, glm::vec3 color) {
    constexpr std::uint32_t steps = 16;
    for (std::uint32_t row = 0; row <= steps / 2; ++row) {
        const glm::dvec2 latitude = on_circle(row, steps);
        for (std::uint32_t step = 0; step <= steps; ++step) {
            const glm::dvec3 out(on_circle(step, steps) * latitude.y, -latitude.x);
            add_vertex(centre + out * radius, out, color);
        }
    }
    join(steps / 2 + 1, steps + 1);
}

void Figure::add_envelope(const core::Estimate& estimate, double radius, glm::vec3 color) {
    constexpr std::uint32_t steps = 32;
    const glm::dmat3 directions = core::principal_axes(estimate.covariance).directions;
    const glm::dvec3 radii = core::envelope_radii(estimate);
    for (int axis = 0; axis < 3; ++axis) {
        const int next = (axis + 1) % 3;
        const glm::dmat2x3 ellipse(directions[axis] * radii[axis], directions[next] * radii[next]);
        for (std::uint32_t step = 0; step < steps; ++step) {
            add_rod(estimate.mean + ellipse * on_circle(step, steps),
                    estimate.mean + ellipse * on_circle(step + 1, steps), radius, color);
        }
    }
}

evidence::Resource Figure::declare(evidence::Key key, std::uint64_t version) const {
    constexpr float rim = 1e-3F;  // A claim's box may not be flat.
    evidence::Bounds bounds{vertices_.front().position, vertices_.front().position};
    for (const evidence::Vertex& vertex : vertices_) {
        bounds = {glm::min(bounds.low, vertex.position - rim), glm::max(bounds.high, vertex.position + rim)};
    }
    return {.key = key,
            .kind = evidence::ResourceKind::mesh,
            .format = evidence::Format::vertex,
            .extent = {static_cast<std::uint32_t>(vertices_.size())},
            .version = version,
            .payload = std::as_bytes(std::span(vertices_)),
            .indices = indices_,
            .bounds = bounds};
}

}  // namespace fieldloom::fusion
