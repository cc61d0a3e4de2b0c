#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

namespace fieldloom::assets {

/// sRGB with straight alpha, top row first, tightly packed.
struct RgbaImage {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    std::vector<std::uint8_t> bytes;
};

constexpr std::uint32_t longest_png_side = 8192;

/// Any kind of PNG. Throws core::BadInput.
RgbaImage read_png(const std::filesystem::path& path);

/// Packed sRGB rows from the top, of three bytes a pixel or four with alpha. A comment stands before the pixels,
/// as plain text. The file gets its name only when whole.
void write_png(const std::filesystem::path& destination, std::uint32_t width, std::uint32_t height,
               std::span<const std::uint8_t> bytes, std::string_view comment = {});

inline void write_png(const std::filesystem::path& destination, const RgbaImage& image) {
    write_png(destination, image.width, image.height, image.bytes);
}

}  // namespace fieldloom::assets
