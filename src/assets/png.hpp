#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace fieldloom::assets {

/// sRGB with straight alpha, top row first, tightly packed.
struct RgbaImage {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    std::vector<std::uint8_t> bytes;
};

/// Any kind of PNG, of up to 8192 pixels a side. Throws core::BadInput.
RgbaImage read_png(const std::filesystem::path& path);

/// The file gets its name only when whole.
void write_png(const std::filesystem::path& destination, const RgbaImage& image);

}  // namespace fieldloom::assets
