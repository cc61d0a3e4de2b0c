#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "fieldloom/assets/png.hpp"
#include "fieldloom/evidence/resource.hpp"

namespace fieldloom::scene {

/// The least and the greatest of some finite numbers.
struct ValueRange {
    float low = 0;
    float high = 1;
};

/// A file's data, laid out as one kind of resource. Of a rolling texture, `extent.depth` counts all its rows.
struct Contents {
    evidence::Format format = evidence::Format::float32;
    evidence::Extent extent;
    std::vector<std::byte> bytes;
    std::vector<std::uint32_t> indices;
    evidence::Bounds bounds;
    ValueRange range;
    assets::RgbaImage texture;  ///< That a mesh brought along.
    std::vector<std::filesystem::path> other_files;
};

/// `columns` names those of a structured buffer, in place of any header. Throws core::BadInput.
Contents load_contents(const std::filesystem::path& file, evidence::ResourceKind kind,
                       const std::vector<std::string>& columns);

template <class Item>
std::vector<std::byte> bytes_of(const std::vector<Item>& items) {
    const std::span<const std::byte> bytes = std::as_bytes(std::span(items));
    return {bytes.begin(), bytes.end()};
}

}  // namespace fieldloom::scene
