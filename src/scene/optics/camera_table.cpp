// [camera] and its keys.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <glm/trigonometric.hpp>

#include "fieldloom/scene/optics/reading.hpp"

namespace fieldloom::scene {
namespace {

using core::TomlTable;
using optics::Bounds;
using optics::Camera;
using optics::Observer;

constexpr int checks_between_keys = 64;

/// Of all but planes. A hole or a throat counts as far as it bends light strongly.
Bounds extent_of(const optics::World& world) {
    std::optional<Bounds> all;
    const auto add = [&](Bounds one, double growth) {
        const glm::dvec3 margin = growth * (one.high - one.low);
        all = {glm::min(all.value_or(one).low, one.low - margin), glm::max(all.value_or(one).high, one.high + margin)};
    };
    for (const optics::Medium& medium : world.media) add(bounds_of(medium), is_metric(medium.kind) ? 2 : 0);
    for (const optics::Object& object : world.objects) {
        if (object.shape != optics::Shape::plane) add(bounds_of(object, 0), 0);
    }
    for (const optics::Portal& portal : world.portals) {
        for (const glm::dvec3 center : {portal.a.center, portal.b.center})
            add({center - portal.radius, center + portal.radius}, 0);
    }
    return all.value_or(Bounds{glm::dvec3(-1), glm::dvec3(1)});
}

Camera read_pose(const TomlTable& table, Camera camera) {
    camera.position = read_point(table, "position", camera.position);
    camera.look_at = read_point(table, "look_at", camera.look_at);
    camera.up = read_direction(table, "up", camera.up);
    camera.fov_degrees = table.number("fov_degrees", camera.fov_degrees, {1e-6, 179});
    return camera;
}

bool looks_along_up(const Camera& camera) {
    return find_fault(camera, {}).key == "up";
}

/// What the table leaves out is chosen so that everything is in view.
Camera read_first_camera(const TomlTable& table, const Bounds& extent, std::optional<double> escape_radius) {
    table.allow_only({"position", "look_at", "up", "fov_degrees", "observer", "velocity", "key"});
    Camera camera = read_pose(table, {.look_at = (extent.low + extent.high) / 2.0});
    if (!table.has("position")) {
        const double away = glm::distance(extent.low, extent.high) / 2 / std::sin(glm::radians(camera.fov_degrees) / 2);
        camera.position = camera.look_at + away * glm::normalize(glm::dvec3(0.3, -1, 0.3));
        camera.position *= std::min(1.0, 0.95 * escape_radius.value_or(INFINITY) / glm::length(camera.position));
    }
    if (!table.has("up") && looks_along_up(camera)) camera.up = {0, 1, 0};
    if (table.has("velocity")) camera.velocity = read_point(table, "velocity");
    camera.observer =
        static_cast<Observer>(table.choice("observer", {"zamo", "static", "moving"}, camera.velocity ? 2 : 0));
    if (camera.velocity && camera.observer != Observer::moving)
        table.refuse("velocity", "only a moving observer has a 'velocity'");
    if (camera.observer == Observer::moving && !camera.velocity && table.tables("key").size() < 2) {
        table.refuse("observer", "a moving observer needs a 'velocity', or two or more [[camera.key]]");
    }
    return camera;
}

/// What a key leaves out stays as it was.
std::vector<optics::CameraKey> read_keys(std::span<const TomlTable> tables, const Camera& first) {
    if (tables.empty()) return {{0, first}};
    std::vector<optics::CameraKey> keys;
    for (const TomlTable& table : tables) {
        table.allow_only({"time", "position", "look_at", "up", "fov_degrees"});
        const double time = table.number("time", keys.empty() ? 0 : keys.back().time + 1, any_coordinate);
        if (!keys.empty() && !(time - keys.back().time >= any_length.lowest))
            table.refuse("time", "a key's 'time' must be later than the last one's");
        keys.push_back({time, read_pose(table, keys.empty() ? first : keys.back().camera)});
    }
    return keys;
}

/// Far enough that a plane reaches the horizon, and that a metric has all but stopped bending.
double usual_escape_radius(const optics::World& world, const Bounds& extent, const optics::CameraPath& path) {
    double reach = glm::length(glm::max(glm::abs(extent.low), glm::abs(extent.high)));
    for (const optics::CameraKey& key : path.keys()) reach = std::max(reach, glm::length(key.camera.position));
    const bool has_plane = std::ranges::count(world.objects, optics::Shape::plane, &optics::Object::shape) > 0;
    return std::clamp(reach * (has_plane ? 200 : 20), world.escape_radius, 10 * any_length.highest);
}

}  // namespace

Camera Optics::camera_at(double time) const {
    const Camera camera = path.at(time);
    const optics::CameraFault fault = find_fault(camera, spacetime_of(world));
    if (!fault) return camera;
    const TomlTable& table = camera_tables.front();
    if (camera_tables.size() == 1) table.refuse(fault.key, fault.why);
    const TomlTable& key = camera_tables[1 + path.key_before(time)];
    (fault.key == "velocity" ? table : key)
        .refuse(fault.key, fmt::format("at time {:g} of its path, {}", time, fault.why));
}

void read_camera_path(const TomlTable& top, Optics& optics) {
    const TomlTable table = top.table("camera");
    const bool is_bounded = top.table("trace").has("escape_radius");
    const Bounds extent = extent_of(optics.world);
    const Camera first =
        read_first_camera(table, extent, is_bounded ? std::optional(optics.world.escape_radius) : std::nullopt);
    optics.camera_tables = table.tables("key");
    optics.path = optics::CameraPath(read_keys(optics.camera_tables, first));
    optics.camera_tables.insert(optics.camera_tables.begin(), table);
    if (!is_bounded) optics.world.escape_radius = usual_escape_radius(optics.world, extent, optics.path);

    if (const std::optional<optics::WorldFault> fault = find_fault(optics.world)) {
        constexpr std::array lists{"medium", "object", "portal"};
        top.tables(lists.at(static_cast<std::size_t>(fault->part))).at(fault->index).refuse(fault->key, fault->message);
    }
    // A file for `rays` alone is not held to a camera that nobody asked for.
    if (!top.has("camera")) return;
    const std::vector<optics::CameraKey>& keys = optics.path.keys();
    for (const optics::CameraKey& key : keys) optics.camera_at(key.time);
    for (std::size_t key = 1; key < keys.size(); ++key) {
        for (int check = 1; check < checks_between_keys; ++check) {
            optics.camera_at(std::lerp(keys[key - 1].time, keys[key].time, 1.0 * check / checks_between_keys));
        }
    }
}

}  // namespace fieldloom::scene
