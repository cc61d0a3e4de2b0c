#include "fieldloom/optics/primitives.hpp"

#include <cmath>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <glm/matrix.hpp>

namespace fieldloom::optics {
namespace {

using glm::dvec3;
using glm::dvec4;

class Builder {
public:
    explicit Builder(double escape_radius) : escape_radius_(escape_radius) {}

    /// What is added next has this role, and belongs to this object or leads to this mouth.
    void begin(int role, std::size_t owner = 0, Side side = Side::both) {
        role_ = role;
        owner_ = static_cast<double>(owner);
        absent_side_ = side == Side::both ? -1 : static_cast<int>(side == Side::near);
    }

    void add_sphere(dvec3 center, double radius) {
        add_round(center, {0, 0, 1}, radius, 0, 0, {center - radius, center + radius});
    }

    void add_disk(dvec3 center, const glm::dmat3& frame, double radius, double inner_radius = 0) {
        const Object disk{.shape = Shape::disk, .center = center, .radius = radius, .normal = frame[2]};
        const double hole = inner_radius / radius;
        add(form_disk, center, frame[2], {frame[0] / radius, hole * hole}, frame[1] / radius, bounds_of(disk, 0));
    }

    void add_box(dvec3 center, dvec3 size, const glm::dmat3& rotation) {
        for (int axis = 0; axis < 3; ++axis) {
            for (const double side : {-1, 1}) {
                const glm::dmat3 frame = frame_about(side * glm::dmat3(1)[axis]);
                const dvec3 right = rotation * (frame[0] * size);
                const dvec3 up = rotation * (frame[1] * size);
                add_patch(form_rectangle, center + (rotation * (frame[2] * size) - right - up) / 2.0, right, up);
            }
        }
    }

    void add_medium(const Medium& medium) {
        const Bounds bounds = bounds_of(medium);
        const dvec3 reach = bounds.high - medium.center;
        if (medium.kind == MediumKind::volume) {
            add_box(medium.center, medium.size, glm::dmat3(1));
        } else if (medium.kind == MediumKind::grin_rod) {
            const dvec3 axis = normalize(medium.axis);
            add_round(medium.center, axis, medium.radius, -1, medium.length / 2, bounds);
            for (const double side : {-0.5, 0.5}) {
                add_disk(medium.center + axis * (side * medium.length), frame_about(axis), medium.radius);
            }
        } else {
            const double stretch = medium.kind == MediumKind::kerr ? reach.x / reach.z - 1 : 0;
            add_round(medium.center, {0, 0, 1}, reach.x, stretch, 0, bounds);
        }
    }

    void add_object(const Object& object) {
        if (object.shape == Shape::sphere) add_sphere(object.center, object.radius);
        if (object.shape == Shape::box) add_box(object.center, object.size, object.rotation);
        if (object.shape == Shape::mesh) add_mesh(object);
        if (object.shape == Shape::disk) {
            add_disk(object.center, frame_about(object.normal), object.radius, object.inner_radius);
        }
        if (object.shape == Shape::plane) {
            // Rays may start outside the escape sphere.
            const glm::dmat3 frame = frame_about(object.normal);
            add(form_plane, object.center, frame[2], {frame[0], 0}, frame[1], bounds_of(object, 1000 * escape_radius_));
        }
    }

    Surfaces surfaces;

private:
    Primitive& add(int form, dvec3 anchor, dvec3 axis, dvec4 first, dvec3 second, Bounds bounds) {
        return surfaces.primitives.emplace_back(Primitive{
            {dvec4(anchor, form), dvec4(axis, role_), first, dvec4(second, owner_), dvec4(0, 0, 0, absent_side_)},
            bounds});
    }

    void add_round(dvec3 center, dvec3 axis, double radius, double stretch, double half_length, Bounds bounds) {
        add(form_round, center, axis, {1 / radius, stretch, half_length, radius}, dvec3(0), bounds);
    }

    Primitive& add_patch(int form, dvec3 corner, dvec3 first, dvec3 second) {
        const dvec3 area = cross(first, second);
        const dvec3 per_area = area / dot(area, area);
        const dvec3 last = form == form_rectangle ? first + second : dvec3(0);
        const Bounds bounds{corner + min(min(first, second), min(last, 0.0)),
                            corner + max(max(first, second), max(last, 0.0))};
        return add(form, corner, normalize(area), {cross(second, per_area), 0}, cross(per_area, first), bounds);
    }

    void add_mesh(const Object& object) {
        const TriangleMesh& mesh = *object.mesh;
        const auto first_vertex = static_cast<double>(surfaces.vertices.size()) / vertex_quads;
        std::vector<dvec3> placed;
        for (std::size_t i = 0; i < mesh.positions.size(); ++i) {
            placed.push_back(object.center + object.rotation * (object.size * dvec3(mesh.positions[i])));
            dvec3 normal = mesh.normals.empty() ? dvec3(0) : object.rotation * (dvec3(mesh.normals[i]) / object.size);
            normal = length(normal) > 0 ? normalize(normal) : dvec3(0);
            const glm::vec2 uv = mesh.uvs.empty() ? glm::vec2(0) : mesh.uvs[i];
            surfaces.vertices.emplace_back(normal, uv.x);
            surfaces.vertices.emplace_back(mesh.colors.empty() ? glm::vec3(1) : mesh.colors[i], uv.y);
        }
        for (std::size_t i = 0; i + 2 < mesh.indices.size(); i += 3) {
            const std::uint32_t* corners = &mesh.indices[i];
            const dvec3 first = placed.at(corners[1]) - placed.at(corners[0]);
            const dvec3 second = placed.at(corners[2]) - placed[corners[0]];
            // One with no area, or with NaN, cannot be hit.
            if (!(length(cross(first, second)) > 1e-12 * length(first) * length(second))) continue;
            add_patch(form_triangle, placed[corners[0]], first, second).quads[primitive_more] =
                dvec4(first_vertex + dvec3(corners[0], corners[1], corners[2]), absent_side_);
        }
    }

    double escape_radius_;
    int role_ = role_escape;
    double owner_ = 0;
    int absent_side_ = -1;
};

}  // namespace

Surfaces surfaces_of(const World& world) {
    Builder builder(world.escape_radius);
    Surfaces& surfaces = builder.surfaces;
    builder.add_sphere(dvec3(0), world.escape_radius);
    surfaces.group_ends[0] = surfaces.primitives.size();
    for (const Medium& medium : world.media) {
        const int of_metric = medium.kind == MediumKind::ellis ? role_throat : role_horizon;
        builder.begin(is_metric(medium.kind) ? of_metric : role_boundary);
        builder.add_medium(medium);
    }
    surfaces.group_ends[1] = surfaces.primitives.size();
    for (std::size_t i = 0; i < world.objects.size(); ++i) {
        builder.begin(role_object, i, world.objects[i].side);
        builder.add_object(world.objects[i]);
    }
    surfaces.group_ends[2] = surfaces.primitives.size();
    for (const Portal& portal : world.portals) {
        const std::size_t first = surfaces.primitives.size();
        builder.begin(role_portal, first + 1, Side::near);
        builder.add_disk(portal.a.center, frame_about(portal.a.normal, portal.a.up), portal.radius);
        builder.begin(role_portal, first, Side::near);
        builder.add_disk(portal.b.center, frame_about(portal.b.normal, portal.b.up), portal.radius);
    }
    surfaces.group_ends[3] = surfaces.primitives.size();
    return std::move(surfaces);
}

}  // namespace fieldloom::optics
