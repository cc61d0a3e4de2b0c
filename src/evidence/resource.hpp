#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

#include "fieldloom/evidence/format.hpp"

namespace fieldloom::evidence {

/// Names a resource, a claim, a sensor or a calibration. The text belongs to whoever states the evidence.
using Key = std::string_view;

enum class ResourceKind {
    texture2d,          ///< `width` by `height` texels, top row first.
    rolling_texture,    ///< A ring of `depth` ages. Each holds `height` lanes, and each lane a column of `width` bins.
    shader,             ///< GLSL functions, read again whenever they are saved. The payload is the file's path.
    structured_buffer,  ///< `width` elements.
    mesh,               ///< `width` vertices, and `indices` that join them in counter-clockwise triangles.
    surface_page,       ///< A texture that describes level ground. Columns run along X and rows along Z.
    volume,             ///< `depth` such pages, from the lowest up along Y.
};

enum class Residency {
    gpu,         ///< The engine owns a copy of the payload.
    shared_gpu,  ///< It stays in its owner's GPU memory, which `handle` names.
    cpu,         ///< It may not move to the GPU, so claims on it are deferred.
};

/// What a lowering's shaders may do with a resource.
enum class ShaderAccess { read, read_write };

/// GPU memory that Vulkan exported as an opaque file descriptor, from a dedicated allocation on the same device.
/// gpu::Device says how the buffer or image must have been made.
struct NativeHandle {
    enum class Kind { none, buffer_fd, image_fd };

    Kind kind = Kind::none;
    int descriptor = -1;  ///< Stays its owner's to close.
    std::uint64_t allocation_bytes = 0;
    std::uint64_t serial = 0;  ///< Must change with the memory, since the numbers of descriptors are used again.

    bool operator==(const NativeHandle&) const = default;
};

struct Extent {
    std::uint32_t width = 0;
    std::uint32_t height = 1;
    std::uint32_t depth = 1;

    bool operator==(const Extent&) const = default;
};

/// From `from_s` up to, but not including, `to_s`, on the room's timeline.
struct TimeRange {
    double from_s = -std::numeric_limits<double>::infinity();
    double to_s = std::numeric_limits<double>::infinity();

    bool contains(double time_s) const { return from_s <= time_s && time_s < to_s; }
};

/// In the resource's own units.
struct Bounds {
    glm::vec3 low{-0.5F};
    glm::vec3 high{0.5F};
};

/// Declares a payload. It moves to the GPU when its version changes, and stays while frames go on declaring it.
struct Resource {
    Key key;
    ResourceKind kind = ResourceKind::texture2d;
    Residency residency = Residency::gpu;
    ShaderAccess access = ShaderAccess::read;
    Format format = Format::float32;
    Extent extent;
    std::uint32_t stride = 0;  ///< Bytes from one row to the next, or 0 if rows are packed.
    NativeHandle handle;
    TimeRange valid;
    /// Of a rolling texture, the number of its newest age. Ages that were never given hold no samples.
    std::uint64_t version = 0;
    /// The whole resource, but of a rolling texture any number of its newest ages, the oldest first. A shared one
    /// has none, and keeps age N in slot N modulo its depth.
    std::span<const std::byte> payload;
    std::span<const std::uint32_t> indices;
    Bounds bounds;  ///< Of vertices or splats: the box that a claim stretches to its own.

    std::size_t packed_row_bytes() const { return extent.width * texel_bytes(format); }
    std::size_t row_bytes() const { return stride != 0 ? stride : packed_row_bytes(); }
    /// Of one age or one page.
    std::size_t slice_rows() const { return std::size_t{extent.height} * (format == Format::nv12 ? 3 : 2) / 2; }
    std::size_t slice_bytes() const { return row_bytes() * slice_rows(); }
    /// A stereo pair is twice as wide as either picture.
    Extent picture_size() const { return {extent.width * (format == Format::stereo_ir8 ? 2 : 1), extent.height}; }
};

/// The path's text must outlive the resource.
inline Resource shader_resource(Key key, std::string_view path) {
    return {.key = key,
            .kind = ResourceKind::shader,
            .format = Format::gray8,
            .extent = {static_cast<std::uint32_t>(path.size())},
            .payload = std::as_bytes(std::span(path))};
}

}  // namespace fieldloom::evidence
