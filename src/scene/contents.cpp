#include "fieldloom/scene/contents.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "fieldloom/assets/data/gltf.hpp"
#include "fieldloom/assets/data/refusal.hpp"
#include "fieldloom/core/text.hpp"
#include "fieldloom/scene/points.hpp"

namespace fieldloom::scene {
namespace {

namespace fs = std::filesystem;
using assets::Array;
using assets::refuse;
using evidence::Format;
using evidence::ResourceKind;

bool is_table(std::string_view extension) {
    return extension == ".csv" || extension == ".tsv" || extension == ".txt";
}

Array read_grid(const fs::path& file) {
    const assets::CsvTable table = assets::read_csv(file);
    Array array{.shape = {table.lines.size(), table.columns.size()}};
    array.values.reserve(assets::checked_count(file, array.shape));
    for (const assets::CsvColumn& column : table.columns) {
        if (!column.fault.empty()) throw core::BadInput(column.fault);
    }
    for (std::size_t row = 0; row < table.lines.size(); ++row) {
        for (const auto& column : table.columns) array.values.push_back(static_cast<float>(column.values[row]));
    }
    return array;
}

/// Grey pictures are often saved as colour.
void reduce_grey(Array& picture) {
    const std::size_t channels = picture.shape[2];
    const float opaque = picture.white > 0 ? picture.white : 1;
    std::vector<float> levels;
    for (std::size_t first = 0; first < picture.values.size(); first += channels) {
        const auto pixel = std::span(picture.values).subspan(first, channels);
        const auto is_level = [&](float value) { return value == pixel[0] || std::isnan(pixel[0]); };
        const bool has_alpha = channels % 2 == 0;
        if (has_alpha && pixel.back() != opaque) return;
        if (!std::ranges::all_of(pixel.first(channels - (has_alpha ? 1 : 0)), is_level)) return;
        levels.push_back(pixel[0]);
    }
    picture.values = std::move(levels);
    picture.shape.pop_back();
}

Array read_array(const fs::path& file) {
    const std::string extension = core::extension_of(file);
    if (extension == ".npy") return assets::read_npy(file);
    if (is_table(extension)) return read_grid(file);
    if (extension != ".png" && extension != ".exr")
        refuse(file, "this kind of resource takes .npy, .csv, .png or .exr");
    Array picture = extension == ".png" ? assets::read_png_levels(file) : assets::read_exr(file);
    reduce_grey(picture);
    return picture;
}

std::uint32_t side(const Array& array, std::size_t from_last) {
    const std::size_t dimensions = array.shape.size();
    return from_last < dimensions ? static_cast<std::uint32_t>(array.shape[dimensions - 1 - from_last]) : 1;
}

[[noreturn]] void refuse_shape(const fs::path& file, const Array& array, std::string_view wanted) {
    refuse(file, fmt::format("its shape is ({}), but {}", fmt::join(array.shape, ", "), wanted));
}

Contents as_numbers(const Array& array, evidence::Extent extent) {
    ValueRange range{INFINITY, -INFINITY};
    for (const float value : array.values) {
        if (std::isfinite(value)) range = {std::min(range.low, value), std::max(range.high, value)};
    }
    return {.extent = extent, .bytes = bytes_of(array.values), .range = range.low <= range.high ? range : ValueRange{}};
}

Contents as_colors(const Array& array) {
    const std::size_t channels = side(array, 0);
    const float white = array.white > 0 ? array.white : 1;
    std::vector<float> colors;
    for (std::size_t first = 0; first < array.values.size(); first += channels) {
        const auto at = [&](std::size_t channel) { return array.values[first + channel] / white; };
        const std::size_t step = channels < 3 ? 0 : 1;
        colors.insert(colors.end(), {at(0), at(step), at(2 * step), channels % 2 == 0 ? at(channels - 1) : 1});
    }
    Contents contents{.format = array.white > 0 ? Format::rgba8 : Format::rgba32f,
                      .extent = {side(array, 1), side(array, 2)}};
    if (contents.format == Format::rgba32f) {
        contents.bytes = bytes_of(colors);
    } else {
        for (const float level : colors) {
            contents.bytes.push_back(static_cast<std::byte>(std::lround(255 * std::clamp(level, 0.0F, 1.0F))));
        }
    }
    return contents;
}

/// Bytes stay bytes, so that they are still sRGB when read as colours.
Contents as_grey_bytes(const Array& array) {
    const auto [low, high] = std::ranges::minmax(array.values);
    Contents contents{
        .format = Format::gray8, .extent = {side(array, 0), side(array, 1)}, .range = {low / 255, high / 255}};
    for (const float level : array.values) contents.bytes.push_back(static_cast<std::byte>(level));
    return contents;
}

Contents load_page(const fs::path& file, ResourceKind kind) {
    Array array = read_array(file);
    if (array.shape.size() == 3 && side(array, 0) == 1) array.shape.pop_back();
    if (array.shape.size() == 2 && kind == ResourceKind::texture2d && array.white > 255) array.shape.push_back(1);
    if (array.shape.size() == 3 && side(array, 0) <= 4) {
        const auto is_deep = [](float level) { return level > 255; };
        if (array.is_whole) array.white = std::ranges::any_of(array.values, is_deep) ? 65535 : 255;
        return as_colors(array);
    }
    if (array.shape.size() > 2) refuse_shape(file, array, "a picture or a page has rows, columns and up to 4 channels");
    if (array.white == 255 && !array.values.empty()) return as_grey_bytes(array);
    return as_numbers(array, {side(array, 0), side(array, 1)});
}

Contents load_ring(const fs::path& file) {
    Array array = read_array(file);
    if (array.shape.size() == 3 && core::extension_of(file) != ".npy") {
        refuse(file, "it has colour or transparency, but a rolling texture takes a grey picture");
    }
    // One column is how a plain list of numbers is saved as a table.
    if (array.shape.size() == 2 && side(array, 0) == 1) array.shape.pop_back();
    if (array.shape.size() > 3) refuse_shape(file, array, "a rolling texture has (ages, bins) or (ages, lanes, bins)");
    if (array.shape.size() < 3) return as_numbers(array, {side(array, 0), 1, side(array, 1)});
    return as_numbers(array, {side(array, 0), side(array, 1), side(array, 2)});
}

Contents load_volume(const fs::path& file) {
    if (core::extension_of(file) != ".npy") refuse(file, "a volume takes .npy");
    const Array array = assets::read_npy(file);
    if (array.shape.size() != 3 && !array.values.empty()) refuse_shape(file, array, "a volume has three dimensions");
    return as_numbers(array, {side(array, 0), side(array, 1), side(array, 2)});
}

Contents load_mesh(const fs::path& file) {
    if (core::extension_of(file) != ".gltf" && core::extension_of(file) != ".glb")
        refuse(file, "a mesh takes .gltf or .glb");
    assets::Mesh mesh = assets::read_gltf(file);
    std::vector<evidence::Vertex> vertices;
    BoundsFinder bounds;
    for (const assets::MeshVertex& vertex : mesh.vertices) {
        vertices.push_back({vertex.position, vertex.uv.x, vertex.normal, vertex.uv.y, vertex.color});
        bounds.add(vertex.position);
    }
    return {.format = Format::vertex,
            .extent = {static_cast<std::uint32_t>(vertices.size())},
            .bytes = bytes_of(vertices),
            .indices = std::move(mesh.indices),
            .bounds = bounds.result(),
            .texture = std::move(mesh.texture),
            .other_files = std::move(mesh.other_files)};
}

std::vector<assets::CsvColumn> read_columns(const fs::path& file) {
    if (is_table(core::extension_of(file))) return assets::read_csv(file).columns;
    if (core::extension_of(file) != ".npy") refuse(file, "a structured buffer takes .npy or .csv");
    const Array array = assets::read_npy(file);
    if (array.shape.size() > 2) refuse_shape(file, array, "a structured buffer has rows and columns");
    if (array.values.empty()) return {};
    std::vector<assets::CsvColumn> columns(array.shape.size() == 2 ? side(array, 0) : 1);
    for (std::size_t at = 0; at < array.values.size(); ++at)
        columns[at % columns.size()].values.push_back(array.values[at]);
    return columns;
}

Contents load_buffer(const fs::path& file, const std::vector<std::string>& names) {
    std::vector<assets::CsvColumn> columns = read_columns(file);
    if (columns.empty()) return {.format = Format::splat};
    if (!names.empty() && names.size() != columns.size()) {
        refuse(file, fmt::format("it has {} columns, but 'columns' names {}", columns.size(), names.size()));
    }
    for (std::size_t column = 0; column < names.size(); ++column) columns[column].name = names[column];
    if (columns.size() > 1) return as_splats(file, std::move(columns));

    if (!columns[0].fault.empty()) throw core::BadInput(columns[0].fault);
    const std::vector<double>& values = columns[0].values;
    return as_numbers({.values = {values.begin(), values.end()}}, {static_cast<std::uint32_t>(values.size())});
}

}  // namespace

Contents load_contents(const fs::path& file, ResourceKind kind, const std::vector<std::string>& columns) {
    if (kind == ResourceKind::rolling_texture) return load_ring(file);
    if (kind == ResourceKind::volume) return load_volume(file);
    if (kind == ResourceKind::mesh) return load_mesh(file);
    return kind == ResourceKind::structured_buffer ? load_buffer(file, columns) : load_page(file, kind);
}

}  // namespace fieldloom::scene
