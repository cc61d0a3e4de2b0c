#pragma once

#include <cstddef>

namespace fieldloom::optics {

constexpr std::size_t batch_rays = 1024;

/// One number for each ray of a batch. The padding keeps columns from sharing cache sets.
template <class Number>
using Column = Number[batch_rays + 16];

/// Rays in columns, as SIMD lanes load them. Neighbours in the picture should be neighbours here, best in squares:
/// that changes no result, but such rays take the same branches.
template <class Number>
struct alignas(64) RayBatch {
    Column<Number> origin[3];
    Column<Number> direction[3];
    /// Inside an ergosphere a direction belongs to two rays. 1 picks that of negative energy, and 0 the other.
    Column<Number> is_bound;
    std::size_t count = 0;
};

/// shared/ending.glsl's Ending, in columns.
/// Entries past the count of rays, up to a whole vector, are those of absorbed rays.
template <class Number>
struct alignas(64) EndBatch {
    Column<Number> outcome;
    Column<Number> object;
    Column<Number> position[3];
    Column<Number> direction[3];
    Column<Number> normal[3];
    Column<Number> u;
    Column<Number> v;
    Column<Number> color[3];
    Column<Number> path_length;
    Column<Number> steps;
    Column<Number> throats;
    Column<Number> portals;
    Column<Number> boundaries;
    Column<Number> media;
    Column<Number> energy;
    Column<Number> angular_momentum;
};

}  // namespace fieldloom::optics
