#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

namespace fieldloom::evidence {

/// Names a resource, a claim, a sensor or a calibration. The text belongs to whoever states the evidence.
using Key = std::string_view;

enum class ResourceKind {
    texture2d,        ///< `width` by `height` texels, top row first.
    rolling_texture,  ///< A ring of `depth` ages. Each holds `height` lanes, and each lane a column of `width` bins.
    shader,           ///< GLSL functions, read again whenever they are saved. The payload is the file's path.
};

enum class Residency { gpu, cpu };
enum class Format {
    gray8,
    float32,
    nv12,   ///< Rows of luma, then half as many of Cb and Cr by turns; BT.709, limited range. Its extent is even.
    rgba8,  ///< sRGB with straight alpha.
};

constexpr std::size_t texel_bits(Format format) {
    if (format == Format::nv12) return 12;
    return format == Format::gray8 ? 8 : 32;
}

/// Marks a float32 texel for which nothing was measured.
constexpr float no_sample = std::numeric_limits<float>::quiet_NaN();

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

/// Declares a payload. It moves to the GPU when its version changes, and stays while frames go on declaring it.
struct Resource {
    Key key;
    ResourceKind kind = ResourceKind::texture2d;
    Residency residency = Residency::gpu;
    Format format = Format::float32;
    Extent extent;
    TimeRange valid;
    /// Of a rolling texture, the number of its newest age. Ages whose numbers were skipped hold no samples.
    std::uint64_t version = 0;
    /// Tightly packed: the whole of a texture, but only the newest age of a rolling one.
    std::span<const std::byte> payload;

    std::size_t slice_bytes() const { return std::size_t{extent.width} * extent.height * texel_bits(format) / 8; }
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
