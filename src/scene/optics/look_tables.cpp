// [sky], and the keys that say how an object looks.
#include <fmt/core.h>

#include <algorithm>
#include <glm/geometric.hpp>

#include "fieldloom/scene/optics/reading.hpp"

namespace fieldloom::scene {
namespace {

using core::TomlTable;
using optics::SkyKind;

constexpr core::NumberRange share{0, 1};
constexpr core::NumberRange any_strength{0, 10000};
constexpr float disk_emission = 6;

float read_float(const TomlTable& table, std::string_view key, float fallback, core::NumberRange range) {
    return static_cast<float>(table.number(key, fallback, range));
}

bool circles_hole(const optics::Object& object, const optics::Medium* hole) {
    return hole != nullptr && object.shape == optics::Shape::disk && object.normal.x == 0 && object.normal.y == 0 &&
           glm::distance(object.center, hole->center) <= 1e-9 * hole->mass;
}

optics::Finish read_finish(const TomlTable& table, const optics::Object& object, const optics::Medium* hole,
                           OpticsFiles& files) {
    optics::Finish finish;
    const bool is_textured = table.has("pattern") || table.has("image");
    const bool asks_for_gas = table.has("temperature_k") || table.has("streaks");
    if (asks_for_gas && (!circles_hole(object, hole) || is_textured)) {
        table.refuse(table.has("streaks") ? "streaks" : "temperature_k",
                     "an accretion disk has a black hole's centre, a normal along Z, and no pattern or image");
    }
    if (asks_for_gas || (circles_hole(object, hole) && !is_textured && !table.has("color"))) {
        const optics::Accretion usual;
        finish.accretion = {table.number("temperature_k", usual.temperature_k, {500, 1e7}),
                            table.number("streaks", usual.streaks, share)};
        finish.emission = disk_emission;
    }
    if (object.shape == optics::Shape::mesh) finish.image = files.model(table).image;
    if (table.has("image")) finish.image = files.image(table, "image");
    const bool has_own_colors = finish.accretion || finish.image || object.shape == optics::Shape::mesh;
    finish.color = read_color(table, "color", has_own_colors ? glm::vec3(1) : finish.color);
    finish.emission = read_float(table, "emission", finish.emission, any_strength);
    finish.roughness = read_float(table, "roughness", finish.roughness, share);
    finish.pattern = static_cast<optics::Pattern>(table.choice("pattern", {"none", "checker", "grid", "marble"}, 0));
    if (table.has("pattern_color") && finish.pattern == optics::Pattern::none) {
        table.refuse("pattern_color", "'pattern_color' needs a 'pattern'");
    }
    finish.pattern_color = read_color(table, "pattern_color", finish.color / 10.0F);
    const bool is_round = object.shape == optics::Shape::sphere || object.shape == optics::Shape::disk;
    finish.pattern_size = table.number("pattern_size", is_round ? object.radius / 2 : 1, any_length);
    return finish;
}

optics::Sky usual_sky(SkyKind kind) {
    optics::Sky sky{.kind = kind};
    if (kind == SkyKind::day) {
        sky.color = {0.1F, 0.28F, 0.85F};
        sky.horizon_color = {1.0F, 1.2F, 1.5F};
    }
    if (kind == SkyKind::stars) {
        sky.color = {0.05F, 0.08F, 0.3F};
        sky.horizon_color = {0.16F, 0.12F, 0.14F};
        sky.clouds = 0.5F;
        sky.ambient = {0.05F, 0.06F, 0.09F};
    }
    return sky;
}

optics::Sky read_sky(const TomlTable& table, optics::Sky sky, bool may_have_far_side, OpticsFiles& files) {
    core::Words common{"color", "horizon_color", "brightness", "sun", "sun_color", "ambient", "haze"};
    if (may_have_far_side) common.emplace_back("far");
    const SkyKind fallback = table.has("image") ? SkyKind::image : sky.kind;
    const auto kind =
        static_cast<SkyKind>(read_variety(table, "kind", common,
                                          {{"plain", {}},
                                           {"day", {"clouds", "seed"}},
                                           {"stars", {"clouds", "seed", "star_degrees", "rotation_degrees"}},
                                           {"grid", {"rotation_degrees"}},
                                           {"image", {"image", "rotation_degrees"}}},
                                          static_cast<std::size_t>(fallback)));
    if (kind != sky.kind) sky = usual_sky(kind);
    if (kind == SkyKind::image) sky.image = files.image(table, "image");
    sky.color = read_color(table, "color", sky.color);
    sky.horizon_color = read_color(table, "horizon_color", kind == SkyKind::plain ? sky.color : sky.horizon_color);
    sky.brightness = read_float(table, "brightness", sky.brightness, any_strength);
    sky.clouds = read_float(table, "clouds", sky.clouds, share);
    sky.seed = table.count("seed", sky.seed, {0, 999});
    sky.star_degrees = read_float(table, "star_degrees", sky.star_degrees, {1e-4, 0.2});
    sky.rotation = read_rotation(table);
    sky.sun = read_direction(table, "sun", sky.sun);
    sky.sun_color = read_color(table, "sun_color", sky.sun_color);
    sky.ambient = read_color(table, "ambient", sky.ambient);
    sky.haze = table.number("haze", sky.haze, {0, any_length.highest});
    return sky;
}

}  // namespace

void read_look(const TomlTable& top, OpticsFiles& files, Optics& optics) {
    optics::Look& look = optics.look;
    const optics::World& world = optics.world;
    const optics::Medium* hole = black_hole_of(world);
    for (const TomlTable& table : top.tables("object")) {
        look.finishes.push_back(read_finish(table, world.objects[look.finishes.size()], hole, files));
    }

    const TomlTable view = top.table("view");
    const bool is_in_space =
        std::ranges::any_of(world.media, [](const auto& medium) { return is_metric(medium.kind); });
    optics::Sky usual = usual_sky(is_in_space ? SkyKind::stars : SkyKind::day);
    if (view.has("background")) usual = {.kind = SkyKind::plain, .color = read_color(view, "background", {})};
    const TomlTable sky = top.table("sky");
    look.sky = read_sky(sky, usual, true, files);
    if (sky.has("far")) look.far_sky = read_sky(sky.table("far"), usual, false, files);

    look.exposure = read_float(view, "exposure", look.exposure, {1e-6, 1e6});
    look.has_shadows = top.table("trace").boolean("shadows", false);
    if (look.has_shadows && is_in_space) {
        top.table("trace").refuse(
            "shadows", "there are no shadows beside a black hole or a wormhole, which bends the sun's light too");
    }
    optics.show = static_cast<optics::Diagnostic>(
        view.choice("show", {"picture", "paths", "normals", "depth", "steps", "media", "straight", "risk"}, 0));
}

}  // namespace fieldloom::scene
