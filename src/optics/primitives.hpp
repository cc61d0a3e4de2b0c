#pragma once

// Private to packing.

#include <array>
#include <glm/vec4.hpp>
#include <span>
#include <vector>

#include "fieldloom/optics/world.hpp"

namespace fieldloom::optics {

#include "fieldloom/optics/shared/layout.glsl"

using Quads = std::vector<glm::dvec4>;

struct Primitive {
    std::array<glm::dvec4, primitive_quads> quads{};
    Bounds bounds;
};

/// Every surface of a world, in the order in which the later wins where two touch.
struct Surfaces {
    std::vector<Primitive> primitives;
    /// Where each group ends: the escape sphere, the boundaries of media, the objects, and the portals.
    std::array<std::size_t, 4> group_ends{};
    Quads vertices;
};

Surfaces surfaces_of(const World& world);

/// Appends the nodes of a tree over the primitives from `first` up to `last`. Each box grows by `padding` times the
/// size of its coordinates.
void add_tree(Quads& nodes, std::span<const Primitive> primitives, std::size_t first, std::size_t last, double padding);

/// The coefficients of the natural cubic spline through n − 1, with one more at each end of an axis that has several.
std::vector<double> spline_coefficients(const IndexGrid& grid);

}  // namespace fieldloom::optics
