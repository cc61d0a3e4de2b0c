#pragma once

// Private to this layer: between the public records and the columns that both devices fill.

#include <algorithm>
#include <cmath>
#include <glm/geometric.hpp>
#include <span>

#include "fieldloom/optics/ray.hpp"
#include "fieldloom/optics/tracer/flights.hpp"

namespace fieldloom::optics {

template <class Number>
struct MeasuredBatch {
    RayBatch<Number> rays;
    EndBatch<Number> ends;
    MeasureBatch<Number> measures;

    void load(std::span<const Ray> from) {
        rays.count = from.size();
        for (std::size_t i = 0; i < from.size(); ++i) {
            const glm::dvec3 direction = unit_direction(from[i].direction);
            for (int axis = 0; axis < 3; ++axis) {
                rays.origin[axis][i] = static_cast<Number>(from[i].origin[axis]);
                rays.direction[axis][i] = static_cast<Number>(direction[axis]);
                measures.target[axis][i] = static_cast<Number>(from[i].target.value_or(glm::dvec3(0))[axis]);
            }
            rays.is_bound[i] = from[i].is_bound ? 1 : 0;
            measures.has_target[i] = from[i].target ? 1 : 0;
        }
    }

    RayEnd end(std::size_t i) const {
        const auto vector = [&](const Column<Number>* all) { return glm::dvec3(all[0][i], all[1][i], all[2][i]); };
        const auto count = [&](const Column<Number>& column) { return static_cast<std::uint32_t>(column[i]); };
        return {.outcome = static_cast<Outcome>(count(ends.outcome)),
                .object = static_cast<std::int32_t>(ends.object[i]),
                .position = vector(ends.position),
                .direction = vector(ends.direction),
                .normal = vector(ends.normal),
                .steps = count(ends.steps),
                .throats = count(ends.throats),
                .portals = count(ends.portals),
                .boundaries = count(ends.boundaries),
                .media = count(ends.media),
                .energy = ends.energy[i],
                .angular_momentum = ends.angular_momentum[i],
                .length = measures.path_length[i],
                .travel_time = measures.travel_time[i],
                .bending = measures.bending[i],
                .closest_approach = measures.closest_approach[i],
                .closest_point = vector(measures.closest_point)};
    }
};

}  // namespace fieldloom::optics
