// [[medium]], [[object]], [[portal]] and [trace].
#include <fmt/core.h>

#include <algorithm>
#include <glm/common.hpp>
#include <unordered_set>

#include "fieldloom/scene/optics/reading.hpp"

namespace fieldloom::scene {
namespace {

using core::TomlTable;
using optics::MediumKind;
using optics::Shape;

constexpr core::NumberRange any_index{1e-3, 1e3};

std::shared_ptr<const optics::IndexGrid> read_indices(const TomlTable& table, OpticsFiles& files) {
    if (table.has("file") == table.has("layers")) table.refuse("kind", "a volume needs either 'file' or 'layers'");
    if (table.has("file")) return files.grid(table);
    const std::vector<double> layers = table.numbers("layers", 1, 65536, any_index);
    return std::make_shared<optics::IndexGrid>(
        optics::IndexGrid{{1, 1, layers.size()}, {layers.begin(), layers.end()}});
}

optics::Medium read_medium(const TomlTable& table, std::size_t number, OpticsFiles& files) {
    optics::Medium medium;
    medium.kind = static_cast<MediumKind>(read_variety(table, "kind", {"id", "center"},
                                                       {{"luneburg", {"radius"}},
                                                        {"fisheye", {"radius"}},
                                                        {"grin_rod", {"n0", "gradient", "radius", "length", "axis"}},
                                                        {"power_law", {"radius", "n0", "delta", "exponent"}},
                                                        {"volume", {"size", "file", "layers"}},
                                                        {"eigenmode", {"radius", "amplitude", "depth", "phase"}},
                                                        {"schwarzschild", {"mass"}},
                                                        {"kerr", {"mass", "spin"}},
                                                        {"ellis", {"throat_radius"}}}));
    const auto is = [&](MediumKind kind) { return medium.kind == kind; };
    medium.id = table.text("id", fmt::format("medium {} ({})", number, table.text("kind")));
    medium.center = read_point(table, "center", medium.center);
    if (!is_metric(medium.kind) && !is(MediumKind::volume)) medium.radius = table.number("radius", {}, any_length);
    medium.n0 = table.number("n0", medium.n0,
                             {is(MediumKind::grin_rod) ? any_index.lowest : -any_index.highest, any_index.highest});
    if (is(MediumKind::grin_rod)) {
        medium.gradient = table.number("gradient", {}, {0, any_length.highest});
        medium.length = table.number("length", {}, any_length);
        medium.axis = read_direction(table, "axis", medium.axis);
    }
    if (is(MediumKind::power_law)) medium.delta = table.number("delta", {}, {-any_index.highest, any_index.highest});
    medium.exponent = table.number("exponent", medium.exponent, {-16, 16});
    if (is(MediumKind::volume)) {
        medium.size = read_size(table);
        medium.grid = read_indices(table, files);
    }
    if (is(MediumKind::eigenmode)) medium.amplitude = table.number("amplitude", {}, any_coordinate);
    medium.depth = table.number("depth", medium.depth, any_coordinate);
    medium.phase = table.number("phase", medium.phase, any_coordinate);
    medium.mass = table.number("mass", medium.mass, any_length);
    if (is(MediumKind::kerr)) medium.spin = table.number("spin", {}, {-1, 1});
    if (is(MediumKind::ellis)) medium.throat_radius = table.number("throat_radius", {}, any_length);
    return medium;
}

/// As for a claim, `center` and `size` are those of the box that the model fills.
void place_mesh(const TomlTable& table, optics::Object& object) {
    const auto [low, high] = bounds_of(optics::Object{.shape = Shape::mesh, .mesh = object.mesh}, 0);
    const glm::dvec3 own = glm::max(high - low, any_length.lowest);
    if (table.has("size")) {
        object.size = read_size(table) / (table.has_list("size") ? own : glm::dvec3(std::max({own.x, own.y, own.z})));
    }
    const glm::dvec3 middle = (low + high) / 2.0;
    object.center = read_point(table, "center", table.has("size") ? glm::dvec3(0) : middle) -
                    object.rotation * (object.size * middle);
}

optics::Object read_object(const TomlTable& table, std::size_t number, OpticsFiles& files) {
    optics::Object object;
    object.shape = static_cast<Shape>(read_variety(
        table, "shape",
        {"id", "side", "color", "emission", "roughness", "pattern", "pattern_color", "pattern_size", "image"},
        {{"sphere", {"center", "radius", "rotation_degrees"}},
         {"box", {"center", "size", "rotation_degrees"}},
         {"plane", {"point", "normal"}},
         {"disk", {"center", "normal", "inner_radius", "radius", "temperature_k", "streaks"}},
         {"mesh", {"file", "center", "size", "rotation_degrees"}}}));
    object.id = table.text("id", fmt::format("object {} ({})", number, table.text("shape")));
    object.side = static_cast<optics::Side>(table.choice("side", {"near", "far", "both"}, 0));
    object.center = read_point(table, object.shape == Shape::plane ? "point" : "center", object.center);
    object.normal = read_direction(table, "normal", object.normal);
    object.rotation = read_rotation(table);
    if (object.shape == Shape::sphere || object.shape == Shape::disk)
        object.radius = table.number("radius", {}, any_length);
    object.inner_radius = table.number("inner_radius", 0, {0, any_length.highest});
    if (object.inner_radius >= object.radius) table.refuse("inner_radius", "'inner_radius' must be less than 'radius'");
    if (object.shape == Shape::box) object.size = read_size(table);
    if (object.shape == Shape::mesh) {
        object.mesh = files.model(table).mesh;
        place_mesh(table, object);
    }
    return object;
}

optics::Portal read_portal(const TomlTable& table, std::size_t number) {
    table.allow_only({"id", "radius", "a", "b"});
    const auto mouth = [&](std::string_view key) {
        if (!table.has(key))
            table.refuse(key, fmt::format("a portal needs {} = {{ center = [...], normal = [...] }}", key));
        const TomlTable end = table.table(key);
        end.allow_only({"center", "normal", "up"});
        return optics::PortalMouth{read_point(end, "center"), read_direction(end, "normal"),
                                   read_direction(end, "up", optics::PortalMouth().up)};
    };
    return {table.text("id", fmt::format("portal {}", number)), table.number("radius", {}, any_length), mouth("a"),
            mouth("b")};
}

void read_settings(const TomlTable& table, Optics& optics) {
    table.allow_only({"escape_radius", "tolerance", "fixed_step", "max_steps", "samples", "shadows"});
    optics::Stepping& stepping = optics.world.stepping;
    stepping.tolerance = table.number("tolerance", stepping.tolerance, {1e-15, 1e-1});
    stepping.fixed_step = table.number("fixed_step", stepping.fixed_step, any_length);
    stepping.max_steps = table.count("max_steps", stepping.max_steps, {1, 1U << 24U});
    optics.world.escape_radius = table.number("escape_radius", optics.world.escape_radius, any_length);
    optics.samples = table.count("samples", optics.samples, {1, 65535});
}

}  // namespace

void read_world(const TomlTable& top, OpticsFiles& files, Optics& optics) {
    read_settings(top.table("trace"), optics);
    optics::World& world = optics.world;
    std::unordered_set<std::string> ids{std::string(optics::sky_claim_id)};
    for (const TomlTable& claim : top.tables("claim")) ids.insert(claim.text("id"));
    const auto add = [&](const TomlTable& table, auto& list, auto item) {
        if (!ids.insert(item.id).second) table.refuse("id", fmt::format("something else has the id '{}'", item.id));
        list.push_back(std::move(item));
    };
    for (const TomlTable& table : top.tables("medium"))
        add(table, world.media, read_medium(table, world.media.size() + 1, files));
    for (const TomlTable& table : top.tables("object"))
        add(table, world.objects, read_object(table, world.objects.size() + 1, files));
    for (const TomlTable& table : top.tables("portal"))
        add(table, world.portals, read_portal(table, world.portals.size() + 1));
}

}  // namespace fieldloom::scene
