#include "fieldloom/scene/scene.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <glm/gtc/quaternion.hpp>
#include <unordered_set>

#include "fieldloom/core/error.hpp"
#include "fieldloom/scene/axes.hpp"
#include "fieldloom/scene/optics/reading.hpp"
#include "fieldloom/scene/points.hpp"
#include "fieldloom/scene/tables.hpp"

namespace fieldloom::scene {
namespace {

using core::TomlTable;

// The engine draws nothing nearer than 0.001, and tells depths apart only up to a million.
constexpr float least_distance = 0.1F;
constexpr float greatest_distance = 1e4F;

constexpr std::array<std::string_view, 5> optics_tables{"medium", "object", "portal", "sky", "trace"};

/// Of the program's claims if there are any, since no other may move its picture.
std::vector<glm::vec3> corners_to_show(const std::vector<evidence::Claim>& claims) {
    const auto is_in_program = [](const evidence::Claim& claim) {
        return claim.purpose == evidence::Purpose::production;
    };
    const bool has_program = std::ranges::any_of(claims, is_in_program);
    std::vector<glm::vec3> corners;
    for (const evidence::Claim& claim : claims) {
        if (has_program && !is_in_program(claim)) continue;
        const glm::quat turn(claim.rotation.w, glm::vec3(claim.rotation));
        for (unsigned bits = 0; bits < 8; ++bits) {
            const glm::vec3 corner = glm::vec3(bits & 1U, bits >> 1U & 1U, bits >> 2U) - 0.5F;
            corners.push_back(claim.center + turn * (corner * claim.size));
        }
    }
    return corners;
}

/// From above and a little to the right, as near as shows every corner in a picture of 16 by 9, with a margin.
glm::vec3 position_that_shows(const std::vector<glm::vec3>& corners, const evidence::Camera& camera) {
    const evidence::Camera unit{.position = glm::normalize(glm::vec3(0.3F, 0.5F, 1))};
    const bool is_upright = glm::normalize(camera.up) == unit.up;
    const glm::vec2 slope = glm::vec2(is_upright ? 0.75F : 0.45F, 0.45F) / camera.focal_length();
    float distance = corners.empty() ? 1 : 0;
    for (const glm::vec3 corner : corners) {
        const glm::vec3 way = corner - camera.look_at;
        const glm::vec2 aside = glm::abs(glm::vec2(glm::dot(way, unit.right()), glm::dot(way, unit.down()))) / slope;
        const float needed = is_upright ? std::max(aside.x, aside.y) : glm::length(aside);
        distance = std::max(distance, needed + glm::dot(way, unit.position));
    }
    return camera.look_at + distance * unit.position;
}

/// Whatever the table leaves out is chosen so that the claims are in view.
evidence::Camera read_camera(const TomlTable& table, const std::vector<evidence::Claim>& claims) {
    table.allow_only({"position", "look_at", "up", "fov_degrees"});
    const std::vector<glm::vec3> corners = corners_to_show(claims);
    BoundsFinder finder;
    for (const glm::vec3 corner : corners) finder.add(corner);
    const auto [low, high] = finder.result();
    const auto vector = [&](std::string_view key, glm::vec3 fallback) {
        return table.has(key) ? to_engine(as_vector(table.numbers(key, 3, 3))) : fallback;
    };
    evidence::Camera camera{.look_at = vector("look_at", (low + high) / 2.0F), .up = vector("up", {0, 1, 0})};
    camera.fov_degrees = static_cast<float>(table.number("fov_degrees", camera.fov_degrees, {0.001, 179}));
    camera.position = vector("position", position_that_shows(corners, camera));

    if (!std::isfinite(camera.forward().x)) table.refuse("position", "'position' and 'look_at' must be apart");
    if (!(glm::length(glm::cross(camera.forward(), glm::normalize(camera.up))) > 1e-5F)) {
        table.refuse("up", "'up' must not lie along the line of sight; from above, write up = [0, 1, 0]");
    }
    return camera;
}

void read_view(const TomlTable& table, bool has_optics, Scene& scene) {
    core::Words known{"background", "glow", "budget_ms", "lanes", "subdivisions"};
    if (has_optics) known.insert(known.end(), {"exposure", "show"});
    table.allow_only(known);
    if (table.has("background")) scene.background = as_vector(table.numbers("background", 3, 3, {0, 100}));
    scene.glow = static_cast<float>(table.number("glow", 0, {0, 10}));
    scene.budget = {.frame_ms = table.number("budget_ms", scene.budget.frame_ms, {0.001}),
                    .lanes = table.count("lanes", 0, {1, 65536}),
                    .subdivisions = table.count("subdivisions", 0, {1, evidence::most_subdivisions})};
}

TomlTable read_top(const std::filesystem::path& path, Inputs& inputs) {
    inputs.emplace(path, core::stamp_of(path));
    core::Words known{"camera", "view", "resource", "claim"};
    known.insert(known.end(), optics_tables.begin(), optics_tables.end());
    return TomlTable::read(path, known);
}

std::unique_ptr<Scene> read_tables(const TomlTable& top, bool has_optics, Inputs& inputs) {
    auto scene = std::make_unique<Scene>();
    read_view(top.table("view"), has_optics, *scene);
    for (const TomlTable& table : top.tables("resource")) add_resource(table, *scene, inputs);
    std::unordered_set<evidence::Key> ids;
    for (const TomlTable& table : top.tables("claim")) {
        add_claim(table, *scene);
        const evidence::Key id = scene->claims().back().id;
        if (!ids.insert(id).second) table.refuse("id", fmt::format("an earlier claim has the id '{}'", id));
    }
    if (!has_optics) return scene;
    Optics optics{.glow = scene->glow, .has_claims = !ids.empty()};
    OpticsFiles files(inputs);
    read_world(top, files, optics);
    read_look(top, files, optics);
    read_camera_path(top, optics);
    scene->optics = std::make_shared<Optics>(std::move(optics));
    return scene;
}

}  // namespace

void Scene::state(evidence::Frame& frame) {
    for (const auto& [key, source] : sources_) {
        if (const auto resource = source->at(frame.time_s)) frame.resources.push_back(*resource);
    }
    frame.claims.insert(frame.claims.end(), claims_.begin(), claims_.end());
}

void Scene::feed(evidence::Key key, std::uint64_t offset, std::span<const std::byte> bytes) {
    Source* fed = source(key);
    if (fed == nullptr) throw core::BadInput(fmt::format("the scene has no resource '{}'", key));
    fed->feed(offset, bytes);
}

void Scene::succeed(Scene& older) {
    for (const auto& [key, source] : sources_) {
        if (Source* before = older.source(key)) source->succeed(*before);
    }
}

void Scene::scale(float factor) {
    camera.position *= factor;
    camera.look_at *= factor;
    for (evidence::Claim& claim : claims_) {
        claim.center *= factor;
        claim.size *= factor;
        if (is_curved(claim.encoding)) claim.distance.values[optics::scale_value] *= factor;
        if (!claim.tube) continue;
        claim.tube->radius *= factor;
        claim.tube->lane_gap *= factor;
        claim.tube->shelf_gap *= factor;
    }
}

void Scene::add(std::unique_ptr<Source> source) {
    const evidence::Key key = source->declared().key;
    sources_.emplace(key, std::move(source));
}

Source* Scene::source(evidence::Key key) const {
    const auto found = sources_.lower_bound(key);
    return found != sources_.end() && found->first == key ? found->second.get() : nullptr;
}

std::vector<evidence::Key> Scene::keys() const {
    std::vector<evidence::Key> keys;
    keys.reserve(sources_.size());
    for (const auto& [key, source] : sources_) keys.push_back(key);
    return keys;
}

std::unique_ptr<Scene> read_scene(const std::filesystem::path& path, Inputs& inputs) {
    const TomlTable top = read_top(path, inputs);
    const auto has = [&](std::string_view key) { return top.has(key); };
    auto scene = read_tables(top, std::ranges::any_of(optics_tables, has), inputs);
    if (scene->optics) {
        const optics::Camera camera = scene->optics->camera_at(scene->optics->path.time_at(0));
        scene->camera = {to_engine(camera.position), to_engine(camera.look_at), to_engine(camera.up),
                         static_cast<float>(camera.fov_degrees)};
        add_curved_claims(*scene->optics, *scene);
    } else {
        scene->camera = read_camera(top.table("camera"), scene->claims());
    }
    const float distance = glm::distance(scene->camera.position, scene->camera.look_at);
    if (distance < least_distance || distance > greatest_distance) scene->scale(10 / distance);
    return scene;
}

std::shared_ptr<const Optics> read_optics(const std::filesystem::path& path, Inputs& inputs) {
    return read_tables(read_top(path, inputs), true, inputs)->optics;
}

}  // namespace fieldloom::scene
