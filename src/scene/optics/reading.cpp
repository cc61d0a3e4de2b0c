#include "fieldloom/scene/optics/reading.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <glm/gtc/color_space.hpp>
#include <glm/gtc/quaternion.hpp>

#include "fieldloom/assets/data/refusal.hpp"
#include "fieldloom/core/text.hpp"

namespace fieldloom::scene {
namespace {

namespace fs = std::filesystem;
using core::TomlTable;

optics::Image image_of(const assets::RgbaImage& picture) {
    std::array<float, 256> linear{};
    for (std::size_t level = 0; level < linear.size(); ++level) {
        linear[level] = glm::convertSRGBToLinear(glm::vec3(static_cast<float>(level) / 255)).x;
    }
    optics::Image image{picture.width, picture.height, std::vector<std::uint32_t>(picture.bytes.size() / 4)};
    for (std::size_t texel = 0; texel < image.texels.size(); ++texel) {
        const std::uint8_t* levels = &picture.bytes[4 * texel];
        image.texels[texel] = optics::as_texel({linear[levels[0]], linear[levels[1]], linear[levels[2]]});
    }
    return image;
}

optics::Image read_image(const fs::path& file) {
    if (core::extension_of(file) == ".png") return image_of(assets::read_png(file));
    if (core::extension_of(file) != ".exr") assets::refuse(file, "an image is a .png or .exr file");
    const assets::Array array = assets::read_exr(file);
    const std::size_t channels = array.shape[2];
    const std::size_t step = channels < 3 ? 0 : 1;
    optics::Image image{static_cast<std::uint32_t>(array.shape[1]), static_cast<std::uint32_t>(array.shape[0])};
    for (std::size_t at = 0; at < array.values.size(); at += channels) {
        image.texels.push_back(
            optics::as_texel({array.values[at], array.values[at + step], array.values[at + 2 * step]}));
    }
    return image;
}

optics::TriangleMesh upright(Contents& contents) {
    const auto turned = [](glm::vec3 in_engine) { return glm::vec3(in_engine.x, -in_engine.z, in_engine.y); };
    optics::TriangleMesh mesh{.indices = std::move(contents.indices)};
    for (std::size_t at = 0; at < contents.bytes.size(); at += sizeof(evidence::Vertex)) {
        evidence::Vertex vertex;
        std::memcpy(&vertex, &contents.bytes[at], sizeof vertex);
        mesh.positions.push_back(turned(vertex.position));
        mesh.normals.push_back(turned(vertex.normal));
        mesh.uvs.emplace_back(vertex.u, vertex.v);
        mesh.colors.emplace_back(vertex.color);
    }
    return mesh;
}

/// The file's pages are maps, whose first row lies towards +Y.
optics::IndexGrid read_grid(const fs::path& file) {
    const Contents contents = load_contents(file, evidence::ResourceKind::volume, {});
    if (contents.bytes.empty()) assets::refuse(file, "it holds no numbers");
    const auto [columns, rows, pages] = contents.extent;
    optics::IndexGrid grid{{columns, rows, pages}, std::vector<float>(contents.bytes.size() / sizeof(float))};
    for (std::size_t row = 0; row < std::size_t{rows} * pages; ++row) {
        const std::size_t mirrored = row - row % rows + (rows - 1 - row % rows);
        std::memcpy(&grid.values[mirrored * columns], &contents.bytes[row * columns * sizeof(float)],
                    columns * sizeof(float));
    }
    return grid;
}

}  // namespace

glm::dvec3 read_point(const TomlTable& table, std::string_view key, std::optional<glm::dvec3> fallback) {
    if (fallback && !table.has(key)) return *fallback;
    const std::vector<double> numbers = table.numbers(key, 3, 3, any_coordinate);
    return {numbers[0], numbers[1], numbers[2]};
}

glm::dvec3 read_direction(const TomlTable& table, std::string_view key, std::optional<glm::dvec3> fallback) {
    const glm::dvec3 direction = read_point(table, key, fallback);
    if (glm::length(direction) < any_length.lowest)
        table.refuse(key, fmt::format("'{}' is a direction, and must not be zero", key));
    return direction;
}

glm::vec3 read_color(const TomlTable& table, std::string_view key, glm::vec3 fallback) {
    if (!table.has(key)) return fallback;
    const std::vector<double> numbers = table.numbers(key, 3, 3, {0, 100});
    return {numbers[0], numbers[1], numbers[2]};
}

glm::dvec3 read_size(const TomlTable& table) {
    if (!table.has_list("size")) return glm::dvec3(table.number("size", {}, any_length));
    const std::vector<double> numbers = table.numbers("size", 3, 3, any_length);
    return {numbers[0], numbers[1], numbers[2]};
}

glm::dmat3 read_rotation(const TomlTable& table) {
    return glm::mat3_cast(glm::dquat(glm::radians(read_point(table, "rotation_degrees", glm::dvec3(0)))));
}

std::size_t read_variety(const TomlTable& table, std::string_view key, const core::Words& common,
                         const std::vector<std::pair<std::string_view, core::Words>>& varieties,
                         std::optional<std::size_t> fallback) {
    core::Words names;
    core::Words all = common;
    all.push_back(key);
    const std::size_t first_special = all.size();
    for (const auto& [name, keys] : varieties) {
        names.push_back(name);
        all.insert(all.end(), keys.begin(), keys.end());
    }
    table.allow_only(all);
    const std::size_t chosen = table.choice(key, names, fallback);
    const auto& [name, own] = varieties[chosen];
    for (const std::string_view special : std::span(all).subspan(first_special)) {
        if (table.has(special) && std::ranges::count(own, special) == 0) {
            table.refuse(special, fmt::format("the {} '{}' has no '{}'{}{}", key, name, special,
                                              own.empty() ? "" : "; it has ", fmt::join(own, ", ")));
        }
    }
    return chosen;
}

template <class Result, class Read>
const Result& OpticsFiles::once(std::map<fs::path, Result>& known, const TomlTable& table, std::string_view key,
                                const Read& read) {
    const fs::path file = table.path(key);
    if (const auto found = known.find(file); found != known.end()) return found->second;
    inputs_.emplace(file, core::stamp_of(file));
    try {
        return known[file] = read(file);
    } catch (const core::BadInput& problem) {
        table.refuse(key, problem.what());
    }
}

std::shared_ptr<const optics::Image> OpticsFiles::counted(optics::Image image) {
    texels_ += image.texels.size();
    if (texels_ > optics::most_texels) {
        throw core::BadInput(fmt::format("a scene's images may have {} pixels in all", optics::most_texels));
    }
    return image.texels.empty() ? nullptr : std::make_shared<optics::Image>(std::move(image));
}

std::shared_ptr<const optics::Image> OpticsFiles::image(const TomlTable& table, std::string_view key) {
    return once(images_, table, key, [&](const fs::path& file) { return counted(read_image(file)); });
}

const Model& OpticsFiles::model(const TomlTable& table) {
    return once(models_, table, "file", [&](const fs::path& file) {
        Contents contents = load_contents(file, evidence::ResourceKind::mesh, {});
        for (const fs::path& other : contents.other_files) inputs_.emplace(other, core::stamp_of(other));
        if (contents.indices.empty()) assets::refuse(file, "it has no triangles");
        return Model{std::make_shared<optics::TriangleMesh>(upright(contents)), counted(image_of(contents.texture))};
    });
}

std::shared_ptr<const optics::IndexGrid> OpticsFiles::grid(const TomlTable& table) {
    return once(grids_, table, "file",
                [](const fs::path& file) { return std::make_shared<optics::IndexGrid>(read_grid(file)); });
}

}  // namespace fieldloom::scene
