#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>
#include <glm/geometric.hpp>

#include "fieldloom/optics/world.hpp"

namespace fieldloom::optics {
namespace {

using glm::dvec3;
using Part = WorldFault::Part;

/// The point of a solid medium, shrunk about its centre, that is nearest to `point`.
dvec3 nearest_in(const Medium& medium, double shrink, dvec3 point) {
    const dvec3 offset = (point - medium.center) / shrink;
    const auto in_ball = [&](dvec3 each) { return each * std::min(medium.radius / length(each), 1.0); };
    dvec3 nearest = in_ball(offset);
    if (medium.kind == MediumKind::volume) nearest = clamp(offset, -medium.size / 2.0, medium.size / 2.0);
    if (medium.kind == MediumKind::grin_rod) {
        const dvec3 axis = normalize(medium.axis);
        const double along = dot(offset, axis);
        nearest = in_ball(offset - axis * along) + axis * std::clamp(along, -medium.length / 2, medium.length / 2);
    }
    return medium.center + nearest * shrink;
}

/// Solids may touch. Douglas and Rachford's reflections find a point of two convex bodies if there is one.
bool overlap(const Medium& a, const Medium& b) {
    const Bounds first = bounds_of(a);
    const Bounds second = bounds_of(b);
    const dvec3 shared = min(first.high, second.high) - max(first.low, second.low);
    const double least = 1e-9 * std::min(length(first.high - first.low), length(second.high - second.low));
    if (std::min({shared.x, shared.y, shared.z}) <= least) return false;
    constexpr double shrink = 1 - 1e-6;
    dvec3 point = a.center;
    for (int turn = 0; turn < 1000; ++turn) {
        const dvec3 in_a = nearest_in(a, shrink, point);
        if (distance(nearest_in(b, shrink, in_a), in_a) <= least) return true;
        point += nearest_in(b, shrink, 2.0 * in_a - point) - in_a;
    }
    return false;
}

std::optional<WorldFault> fault_of(const Medium& medium, std::size_t index) {
    const auto fault = [&](const char* key, const std::string& why) {
        return WorldFault{Part::medium, index, key, fmt::format("'{}': {}", medium.id, why)};
    };
    if (medium.kind == MediumKind::kerr && !(std::abs(medium.spin) <= 1)) {
        return fault("spin", fmt::format("a spin of {} leaves no horizon; it must be from -1 to 1", medium.spin));
    }
    if (medium.kind == MediumKind::grin_rod && !(medium.n0 > 0 && std::abs(medium.gradient) * medium.radius < 1)) {
        return fault("gradient", "the index reaches 0 inside the rod; gradient times radius must be under 1");
    }
    if (medium.kind == MediumKind::power_law) {
        const bool is_positive_within = medium.exponent >= 0 ? medium.n0 >= 0 : medium.delta >= 0;
        if (!(medium.n0 + medium.delta > 0 && is_positive_within)) {
            return fault("delta", "the index n0 + delta (r / radius)^exponent must be positive everywhere inside");
        }
    }
    if (medium.kind == MediumKind::volume) {
        const std::vector<float>& values = medium.grid->values;
        const auto bad = std::ranges::find_if_not(values, [](float n) { return n > 0 && std::isfinite(n); });
        if (bad != values.end()) {
            return fault("file",
                         fmt::format("sample {} is {}, but an index must be positive", bad - values.begin(), *bad));
        }
    }
    return std::nullopt;
}

std::optional<WorldFault> fault_between(const Medium& earlier, const Medium& later, std::size_t index) {
    const auto fault = [&](const std::string& why) {
        return WorldFault{Part::medium, index, "", fmt::format("'{}' overlaps '{}': {}", later.id, earlier.id, why)};
    };
    if (is_metric(earlier.kind) || is_metric(later.kind)) {
        return fault("a black hole or a wormhole fills all space, so it must be the scene's only medium");
    }
    if (earlier.kind != MediumKind::eigenmode && later.kind != MediumKind::eigenmode && overlap(earlier, later)) {
        return fault(
            "a place cannot have two indices. They may touch, and only an eigenmode may lie over another medium");
    }
    return std::nullopt;
}

std::optional<WorldFault> fault_of_media(const World& world) {
    std::size_t eigenmodes = 0;
    std::size_t samples = 0;
    for (std::size_t i = 0; i < world.media.size(); ++i) {
        const Medium& medium = world.media[i];
        const auto too_many = [&](std::size_t most, const char* what) {
            return WorldFault{Part::medium, i, "", fmt::format("'{}': a scene may have {} {}", medium.id, most, what)};
        };
        if (i == most_media) return too_many(most_media, "media");
        eigenmodes += medium.kind == MediumKind::eigenmode ? 1 : 0;
        if (eigenmodes > most_eigenmodes) return too_many(most_eigenmodes, "eigenmodes");
        if (medium.kind == MediumKind::volume) {
            const auto padded = [&](int axis) {
                return static_cast<std::size_t>(medium.grid->extent[axis] > 1 ? medium.grid->extent[axis] + 2 : 1);
            };
            samples += padded(0) * padded(1) * padded(2);
        }
        if (samples > most_index_samples)
            return too_many(most_index_samples, "index samples, with a layer round each grid");
        if (auto fault = fault_of(medium, i)) return fault;
        for (std::size_t earlier = 0; earlier < i; ++earlier) {
            if (auto fault = fault_between(world.media[earlier], medium, i)) return fault;
        }
    }
    return std::nullopt;
}

}  // namespace

std::optional<WorldFault> find_fault(const World& world) {
    if (auto fault = fault_of_media(world)) return fault;
    std::size_t primitives = 0;
    for (std::size_t i = 0; i < world.objects.size(); ++i) {
        const Object& object = world.objects[i];
        if (object.shape == Shape::mesh) {
            primitives += std::max(object.mesh->indices.size(), object.mesh->positions.size()) / 3;
        } else {
            primitives += object.shape == Shape::box ? 6 : 1;
        }
        if (primitives > most_primitives) {
            return WorldFault{
                Part::object, i, "",
                fmt::format("'{}': a scene may have {} triangles and shapes", object.id, most_primitives)};
        }
    }
    for (std::size_t i = 0; i < world.portals.size(); ++i) {
        const Portal& portal = world.portals[i];
        if (const Medium* hole = black_hole_of(world)) {
            return WorldFault{Part::portal, i, "",
                              fmt::format("'{}' overlaps '{}': a portal has no meaning in a black hole's spacetime, "
                                          "where its mouths' clocks would differ",
                                          portal.id, hole->id)};
        }
        const dvec3 apart = portal.b.center - portal.a.center;
        const dvec3 normal = normalize(portal.a.normal);
        if (length(apart) < 2 * portal.radius * (1 - 1e-9) && std::abs(dot(apart, normal)) < 1e-6 * portal.radius &&
            length(cross(normal, normalize(portal.b.normal))) < 1e-6) {
            return WorldFault{Part::portal, i, "", fmt::format("the two mouths of '{}' overlap", portal.id)};
        }
    }
    return std::nullopt;
}

}  // namespace fieldloom::optics
