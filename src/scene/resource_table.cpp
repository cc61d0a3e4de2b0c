#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fieldloom/assets/data/array.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/scene/axes.hpp"
#include "fieldloom/scene/points.hpp"
#include "fieldloom/scene/tables.hpp"

namespace fieldloom::scene {
namespace {

using core::TomlTable;
using evidence::Format;
using evidence::Residency;
using evidence::Resource;
using evidence::ResourceKind;

constexpr double most_bytes = assets::most_values * sizeof(float);

ResourceKind read_kind(const TomlTable& table) {
    using enum ResourceKind;
    constexpr std::array kinds{structured_buffer, texture2d, rolling_texture, mesh, surface_page, volume};
    return kinds.at(
        table.choice("kind", {"structured-buffer", "texture2d", "rolling-texture", "mesh", "surface-page", "volume"}));
}

evidence::TimeRange read_valid_time(const TomlTable& table) {
    if (!table.has("valid_s")) return {};
    const std::vector<double> times = table.numbers("valid_s", 2, 2, {-INFINITY, INFINITY});
    if (times[0] > times[1]) table.refuse("valid_s", "'valid_s' must not end before it begins");
    return {times[0], times[1]};
}

void refuse_unless(bool applies, const TomlTable& table, const core::Words& keys, std::string_view where) {
    for (const std::string_view key : keys) {
        if (!applies && table.has(key)) table.refuse(key, fmt::format("'{}' is only for {}", key, where));
    }
}

void check_size(const TomlTable& table, std::string_view key, double bytes) {
    if (bytes > most_bytes) table.refuse(key, "the resource is too large: the limit is 1 GiB");
}

/// For data that is still to come.
void read_layout(const TomlTable& table, Resource& resource) {
    const bool is_list = resource.kind == ResourceKind::structured_buffer || resource.kind == ResourceKind::mesh;
    const bool is_deep = resource.kind == ResourceKind::rolling_texture || resource.kind == ResourceKind::volume;
    const Format usual = resource.kind == ResourceKind::mesh ? Format::vertex
                         : is_list                           ? Format::splat
                                                             : Format::float32;
    resource.format = static_cast<Format>(table.choice(
        "format", {"gray8", "float32", "nv12", "rgba8", "bgra8", "rg8", "stereo-ir8", "rgba32f", "vertex", "splat"},
        static_cast<std::size_t>(usual)));
    const std::size_t dimensions = is_list ? 1 : is_deep ? 3 : 2;
    std::vector<double> sides = table.numbers("extent", dimensions, dimensions, {1, INT32_MAX});
    if (std::ranges::any_of(sides, [](double side) { return side != std::floor(side); })) {
        table.refuse("extent", "'extent' must hold whole numbers");
    }
    sides.resize(3, 1);
    check_size(table, "extent", sides[0] * sides[1] * sides[2] * static_cast<double>(texel_bytes(resource.format)));
    const glm::uvec3 whole(sides[0], sides[1], sides[2]);
    resource.extent = {whole.x, whole.y, whole.z};
    resource.stride = table.count("stride", 0);

    refuse_unless(is_list, table, {"bounds"}, "a mesh or a structured buffer");
    if (!table.has("bounds")) return;
    const auto corners = table.rows("bounds", 3, 3);
    if (corners.size() != 2) table.refuse("bounds", "'bounds' must be two opposite corners");
    BoundsFinder finder;
    for (const std::vector<double>& corner : corners) finder.add(to_engine(as_vector(corner)));
    resource.bounds = finder.result();
}

Contents read_file_of(const TomlTable& table, ResourceKind kind, Inputs& inputs) {
    const std::filesystem::path file = table.path("file");
    const std::vector<std::string> columns = table.has("columns") ? table.texts("columns") : std::vector<std::string>();
    inputs.emplace(file, core::stamp_of(file));
    try {
        Contents contents = load_contents(file, kind, columns);
        for (const std::filesystem::path& other : contents.other_files) inputs.emplace(other, core::stamp_of(other));
        return contents;
    } catch (const core::BadInput& problem) {
        table.refuse("file", problem.what());
    }
}

void add_from_file(const TomlTable& table, Resource resource, Scene& scene, Inputs& inputs) {
    Contents contents = read_file_of(table, resource.kind, inputs);
    if (resource.kind == ResourceKind::rolling_texture) {
        const std::uint32_t ages = table.count("ages", contents.extent.depth, {1, INT32_MAX});
        check_size(table, "ages", 4.0 * contents.extent.width * contents.extent.height * ages);
        scene.add(
            make_rolling_source(resource, std::move(contents), ages, table.number("ages_per_second", 0, {0, 1e6})));
        return;
    }
    if (const assets::RgbaImage picture = std::move(contents.texture); !picture.bytes.empty()) {
        const Resource texture{.key = scene.keep(own_texture_of(resource.key))};
        scene.add(
            make_still_source(texture, {Format::rgba8, {picture.width, picture.height}, bytes_of(picture.bytes)}));
    }
    scene.add(make_still_source(resource, std::move(contents)));
}

}  // namespace

void add_resource(const TomlTable& table, Scene& scene, Inputs& inputs) {
    table.allow_only({"key", "kind", "residency", "valid_s", "file", "columns", "ages", "ages_per_second", "live",
                      "timeout_s", "socket", "format", "extent", "stride", "bounds"});
    const bool is_from_file = table.has("file");
    const bool is_live = table.boolean("live", false);
    const bool is_shared = table.has("socket");
    Resource resource{
        .key = scene.keep(table.text("key")),
        .kind = read_kind(table),
        .residency = static_cast<Residency>(table.choice("residency", {"gpu", "shared-gpu", "cpu"}, is_shared ? 1 : 0)),
        .valid = read_valid_time(table)};
    if (std::ranges::count(std::array{is_from_file, is_live, is_shared}, true) != 1) {
        table.refuse("key", "a resource needs exactly one of 'file', 'live = true' and 'socket'");
    }
    const auto is = [&](ResourceKind kind) { return resource.kind == kind; };
    refuse_unless(is_from_file && is(ResourceKind::structured_buffer), table, {"columns"},
                  "a structured buffer's file");
    refuse_unless(is_from_file && is(ResourceKind::rolling_texture), table, {"ages", "ages_per_second"},
                  "a rolling texture's file");
    refuse_unless(!is_from_file, table, {"format", "extent", "bounds"}, "a resource with no file");
    refuse_unless(is_live, table, {"timeout_s"}, "a live resource");
    refuse_unless(is_shared, table, {"stride"}, "a resource with a socket");
    refuse_unless(is(ResourceKind::texture2d) || is(ResourceKind::surface_page) || is(ResourceKind::volume), table,
                  {"socket"}, "a texture2d, a surface page or a volume");
    refuse_unless(resource.residency == Residency::shared_gpu, table, {"socket"}, "the residency shared-gpu");

    if (is_from_file) return add_from_file(table, resource, scene, inputs);
    read_layout(table, resource);
    scene.add(is_live ? make_live_source(resource, table.number("timeout_s", INFINITY, {0.001}))
                      : make_shared_source(resource, table.path("socket")));
}

}  // namespace fieldloom::scene
