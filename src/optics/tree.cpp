// A bounding volume hierarchy by the surface area heuristic, with binning (Wald, "On fast construction of SAH-based
// bounding volume hierarchies", 2007).

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>

#include "fieldloom/optics/primitives.hpp"

namespace fieldloom::optics {
namespace {

constexpr int bin_count = 16;
constexpr int deepest_by_area = 48;

struct Box {
    glm::dvec3 low{INFINITY};
    glm::dvec3 high{-INFINITY};

    void grow(const Box& other) {
        low = min(low, other.low);
        high = max(high, other.high);
    }

    double half_area() const {
        const glm::dvec3 size = max(high - low, 0.0);
        return size.x * size.y + size.y * size.z + size.z * size.x;
    }
};

struct Leaf {
    Box box;
    std::size_t primitive = 0;

    glm::dvec3 center() const { return (box.low + box.high) / 2.0; }
};

template <class Test>
std::size_t bring_forward(std::span<Leaf> leaves, const Test& test) {
    return static_cast<std::size_t>(std::partition(leaves.begin(), leaves.end(), test) - leaves.begin());
}

/// Reorders the leaves, and gives the size of the first part.
std::size_t split(std::span<Leaf> leaves, const Box& whole, int depth) {
    if (leaves.size() == 2) return 1;
    // Ground and walls would widen every box above them.
    const double large = whole.half_area() / 2;
    const std::size_t large_count =
        bring_forward(leaves, [&](const Leaf& leaf) { return leaf.box.half_area() > large; });
    if (large_count > 0 && large_count < leaves.size() && depth < deepest_by_area) return large_count;

    Box centers;
    for (const Leaf& leaf : leaves) centers.grow({leaf.center(), leaf.center()});
    const glm::dvec3 spread = centers.high - centers.low;
    const int axis = spread.x >= std::max(spread.y, spread.z) ? 0 : spread.y >= spread.z ? 1 : 2;
    const double bins_a_unit = bin_count / spread[axis];
    if (!std::isfinite(bins_a_unit) || depth >= deepest_by_area) return leaves.size() / 2;
    const auto bin_of = [&](const Leaf& leaf) {
        return std::min(static_cast<int>((leaf.center()[axis] - centers.low[axis]) * bins_a_unit), bin_count - 1);
    };

    std::array<Box, bin_count> boxes;
    std::array<double, bin_count> counts{};
    for (const Leaf& leaf : leaves) {
        const int bin = bin_of(leaf);
        boxes[bin].grow(leaf.box);
        ++counts[bin];
    }
    std::array<double, bin_count - 1> costs{};  // Of a split after each bin.
    Box before;
    Box after;
    double count_before = 0;
    double count_after = 0;
    for (int bin = 0; bin < bin_count - 1; ++bin) {
        before.grow(boxes[bin]);
        count_before += counts[bin];
        costs[bin] += count_before * before.half_area();
        after.grow(boxes[bin_count - 1 - bin]);
        count_after += counts[bin_count - 1 - bin];
        costs[bin_count - 2 - bin] += count_after * after.half_area();
    }
    const auto best = std::ranges::min_element(costs) - costs.begin();
    return bring_forward(leaves, [&](const Leaf& leaf) { return bin_of(leaf) <= best; });
}

void add_subtree(Quads& nodes, std::span<Leaf> leaves, int depth) {
    Box box;
    for (const Leaf& leaf : leaves) box.grow(leaf.box);
    const std::size_t place = nodes.size();
    nodes.emplace_back(box.low, 0);
    nodes.emplace_back(box.high, leaves.size() == 1 ? static_cast<double>(leaves[0].primitive) : -1);
    if (leaves.size() > 1) {
        const std::size_t first_part = split(leaves, box, depth);
        add_subtree(nodes, leaves.first(first_part), depth + 1);
        add_subtree(nodes, leaves.subspan(first_part), depth + 1);
    }
    nodes[place + node_low].w = static_cast<double>(nodes.size()) / node_quads;
}

}  // namespace

void add_tree(Quads& nodes, std::span<const Primitive> primitives, std::size_t first, std::size_t last,
              double padding) {
    std::vector<Leaf> leaves;
    leaves.reserve(last - first);
    for (std::size_t i = first; i < last; ++i) {
        const auto [low, high] = primitives[i].bounds;
        const glm::dvec3 size = max(abs(low), abs(high));
        const double margin = padding * (size.x + size.y + size.z);
        leaves.push_back({{low - margin, high + margin}, i});
    }
    if (!leaves.empty()) add_subtree(nodes, leaves, 0);
}

}  // namespace fieldloom::optics
