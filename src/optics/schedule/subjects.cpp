#include "fieldloom/optics/schedule/subjects.hpp"

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>
#include <glm/geometric.hpp>

#include "fieldloom/optics/schedule/hash.hpp"

namespace fieldloom::optics::schedule {
namespace {

using glm::dmat3;
using glm::dvec3;

constexpr double just_inside = 0.96;
/// An axis shorter than this share of the longest gets no samples of its own.
constexpr double thin_axis = 0.05;

/// The values must have no padding.
template <class... Values>
std::uint64_t hash_values(const Values&... values) {
    std::uint64_t hash = 0;
    ((hash = hash_of(std::as_bytes(std::span(&values, 1)), hash)), ...);
    return hash;
}

template <class Value>
std::uint64_t hash_list(const std::vector<Value>& list) {
    return hash_of(std::as_bytes(std::span(list)));
}

dmat3 scaled(const dmat3& axes, dvec3 lengths) {
    return {axes[0] * lengths.x, axes[1] * lengths.y, axes[2] * lengths.z};
}

dmat3 axes_about(dvec3 normal, double radius, double half_length) {
    normal = normalize(normal);
    const dvec3 across = normalize(cross(normal, std::abs(normal.z) < 0.9 ? dvec3(0, 0, 1) : dvec3(0, 1, 0)));
    return scaled({across, cross(normal, across), normal}, {radius, radius, half_length});
}

Subject subject_of(const Object& object, double escape_radius) {
    Subject subject{.kind = SubjectKind::object, .id = object.id, .center = object.center};
    subject.bounds = bounds_of(object, escape_radius);
    subject.fingerprint = hash_values(object.shape, object.center, object.radius, object.inner_radius, object.normal,
                                      object.size, object.rotation, object.side);
    if (object.shape == Shape::sphere) {
        subject.axes = dmat3(object.radius);
    } else if (object.shape == Shape::box) {
        subject.axes = scaled(object.rotation, object.size / 2.0);
    } else if (object.shape == Shape::mesh) {
        Bounds own{dvec3(INFINITY), dvec3(-INFINITY)};
        for (const dvec3 position : object.mesh->positions) own = {min(own.low, position), max(own.high, position)};
        if (object.mesh->positions.empty()) own = {};
        subject.center += object.rotation * (object.size * (own.low + own.high) / 2.0);
        subject.axes = scaled(object.rotation, object.size * (own.high - own.low) / 2.0);
        subject.fingerprint =
            hash_values(subject.fingerprint, hash_list(object.mesh->positions), hash_list(object.mesh->indices));
    } else {
        subject.axes = axes_about(object.normal, object.shape == Shape::disk ? object.radius : escape_radius, 0);
    }
    return subject;
}

Subject subject_of(const Medium& medium) {
    Subject subject{.kind = SubjectKind::medium, .id = medium.id, .center = medium.center, .bounds = bounds_of(medium)};
    subject.axes = medium.kind == MediumKind::grin_rod ? axes_about(medium.axis, medium.radius, medium.length / 2)
                                                       : scaled(dmat3(1), subject.bounds.high - medium.center);
    subject.fingerprint =
        hash_values(medium.kind, medium.center, medium.radius, medium.n0, medium.gradient, medium.length, medium.axis,
                    medium.delta, medium.exponent, medium.size, medium.amplitude, medium.depth, medium.phase,
                    medium.mass, medium.spin, medium.throat_radius);
    if (medium.grid)
        subject.fingerprint = hash_values(subject.fingerprint, medium.grid->extent, hash_list(medium.grid->values));
    return subject;
}

Subject subject_of(const Portal& portal) {
    return {.kind = SubjectKind::portal,
            .id = portal.id,
            .center = portal.a.center,
            .axes = axes_about(portal.a.normal, portal.radius, 0),
            .bounds = {min(portal.a.center, portal.b.center) - portal.radius,
                       max(portal.a.center, portal.b.center) + portal.radius},
            .fingerprint = hash_values(portal.radius, portal.a, portal.b)};
}

/// Adds anchors at places that are given from -1 to 1 along a box's axes.
struct Placer {
    std::vector<Anchor>& anchors;
    dvec3 center;
    dmat3 axes;

    void add(dvec3 place, AnchorRole role) const { anchors.push_back({center + axes * place, role}); }

    /// The first `round_axes` are those of a ball or a disk, not of a box.
    void add_corners(int round_axes, double share, AnchorRole role) const {
        dvec3 reach(share);
        for (int axis = 0; axis < round_axes; ++axis) reach[axis] /= std::sqrt(round_axes);
        for (int corner = 0; corner < (axes[2] == dvec3(0) ? 4 : 8); ++corner) {
            add(reach * (2.0 * dvec3(corner % 2, corner / 2 % 2, corner >> 2) - 1.0), role);
        }
    }

    void add_along_axes(double share, AnchorRole role) const {
        const double longest = std::max({length(axes[0]), length(axes[1]), length(axes[2])});
        for (int axis = 0; axis < 3; ++axis) {
            if (length(axes[axis]) <= thin_axis * longest) continue;
            for (const double side : {-share, share}) add(side * dmat3(1)[axis], role);
        }
    }
};

void place(const Object& object, const Placer& placer) {
    const bool flat = object.shape == Shape::disk || object.shape == Shape::plane;
    const double hole = object.shape == Shape::disk ? object.inner_radius / object.radius : 0;
    const double outer = glm::mix(hole, 1.0, just_inside);
    placer.add(dvec3(0), AnchorRole::centroid);
    placer.add_corners(object.shape == Shape::sphere ? 3 : flat ? 2 : 0, outer, AnchorRole::corner);
    placer.add_along_axes(outer, AnchorRole::axis);
    placer.add_along_axes(hole > 0 ? glm::mix(1.0, hole, just_inside) : outer / 2, AnchorRole::axis);
}

void place(const Medium& medium, const Placer& placer) {
    const bool is_wormhole = medium.kind == MediumKind::ellis;
    const double share = is_metric(medium.kind) && !is_wormhole ? 1.5 : 1;
    const int round_axes = medium.kind == MediumKind::volume ? 0 : medium.kind == MediumKind::grin_rod ? 2 : 3;
    placer.add(dvec3(0), is_wormhole ? AnchorRole::throat : AnchorRole::centroid);
    placer.add_corners(round_axes, share, AnchorRole::boundary);
    placer.add_along_axes(share, AnchorRole::boundary);
}

}  // namespace

double Subject::radius() const {
    return length(dvec3(length(axes[0]), length(axes[1]), length(axes[2])));
}

double Subject::thickness() const {
    double least = INFINITY;
    for (int axis = 0; axis < 3; ++axis) {
        if (axes[axis] != dvec3(0)) least = std::min(least, 2 * length(axes[axis]));
    }
    return least;
}

std::vector<Subject> subjects_of(const World& world) {
    std::vector<Subject> subjects;
    subjects.reserve(world.objects.size() + world.media.size() + world.portals.size());
    const auto add_all = [&](const auto& list, auto... more) {
        for (std::int32_t index = 0; index < std::ssize(list); ++index) {
            Subject& subject = subjects.emplace_back(subject_of(list[index], more...));
            subject.index = index;
            if (subject.id.empty()) subject.id = std::to_string(index + 1);
        }
    };
    add_all(world.objects, world.escape_radius);
    add_all(world.media);
    add_all(world.portals);
    return subjects;
}

std::vector<Anchor> anchors_of(const Subject& subject, const World& world) {
    std::vector<Anchor> anchors;
    if (subject.kind == SubjectKind::object) {
        place(world.objects[subject.index], {anchors, subject.center, subject.axes});
    } else if (subject.kind == SubjectKind::medium) {
        place(world.media[subject.index], {anchors, subject.center, subject.axes});
    } else {
        const Portal& portal = world.portals[subject.index];
        for (const PortalMouth& mouth : {portal.a, portal.b}) {
            const Placer placer{anchors, mouth.center, axes_about(mouth.normal, portal.radius, 0)};
            placer.add(dvec3(0), AnchorRole::throat);
            placer.add_corners(2, just_inside, AnchorRole::corner);
            placer.add_along_axes(just_inside, AnchorRole::axis);
        }
    }
    return anchors;
}

}  // namespace fieldloom::optics::schedule
