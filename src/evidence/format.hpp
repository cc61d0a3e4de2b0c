#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <glm/vec3.hpp>
#include <glm/vec4.hpp>
#include <initializer_list>
#include <limits>

namespace fieldloom::evidence {

/// Bytes of colour are sRGB with straight alpha. Floats of colour are linear BT.709.
enum class Format {
    gray8,
    float32,
    nv12,  ///< Rows of luma, then half as many of Cb and Cr by turns; BT.709, limited range. Its extent is even.
    rgba8,
    bgra8,
    rg8,
    stereo_ir8,  ///< A byte of the left infrared picture and one of the right, by turns. Shown side by side.
    rgba32f,
    vertex,
    splat,
    words,  ///< Four unsigned integers of 32 bits.
};

/// The layout of every imported mesh: three texels of four floats.
struct Vertex {
    glm::vec3 position{0};
    float u = 0;
    glm::vec3 normal{0, 1, 0};
    float v = 0;  ///< Down from the texture's top row.
    glm::vec4 color{1};
};

/// A round Gaussian blob: two texels of four floats.
struct Splat {
    glm::vec3 position{0};
    float radius = 0;  ///< Two standard deviations, in the units of `position`.
    glm::vec4 color{1};
};

/// Of nv12, the bytes of a texel of luma.
constexpr std::size_t texel_bytes(Format format) {
    constexpr std::array<std::size_t, 11> bytes{1, 4, 1, 4, 4, 2, 2, 16, sizeof(Vertex), sizeof(Splat), 16};
    return bytes.at(static_cast<std::size_t>(format));
}

/// Of the texels as which shaders fetch it: single bytes, or one or four channels that fill whole words.
constexpr std::size_t view_texel_bytes(Format format) {
    if (texel_bytes(format) < 4) return 1;
    return texel_bytes(format) < 16 ? 4 : 16;
}

class FormatSet {
public:
    constexpr FormatSet(Format only) : bits_(bit_of(only)) {}
    constexpr FormatSet(std::initializer_list<Format> formats) {
        for (const Format format : formats) bits_ |= bit_of(format);
    }

    constexpr bool contains(Format format) const { return (bits_ & bit_of(format)) != 0; }

private:
    static constexpr std::uint32_t bit_of(Format format) { return 1U << static_cast<unsigned>(format); }

    std::uint32_t bits_ = 0;
};

/// Those that can be read as a picture.
constexpr FormatSet pixel_formats{Format::gray8, Format::float32, Format::nv12,       Format::rgba8,
                                  Format::bgra8, Format::rg8,     Format::stereo_ir8, Format::rgba32f};

/// Marks a float for which nothing was measured. Infinities mean the same.
constexpr float no_sample = std::numeric_limits<float>::quiet_NaN();

}  // namespace fieldloom::evidence
