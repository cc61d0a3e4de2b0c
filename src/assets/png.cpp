#include "fieldloom/assets/png.hpp"

#include <fmt/core.h>
#include <libdeflate.h>
#include <png.h>

#include <memory>
#include <string>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/input_file.hpp"
#include "fieldloom/core/output_file.hpp"

namespace fieldloom::assets {
namespace {

constexpr int compression_level = 2;  // Higher ones take twice as long, for a few percent.

std::string big_endian(std::uint32_t word) {
    return {static_cast<char>(word >> 24U), static_cast<char>(word >> 16U), static_cast<char>(word >> 8U),
            static_cast<char>(word)};
}

void add_chunk(std::string& file, std::string_view type, std::string_view data) {
    file += big_endian(data.size());
    const std::size_t start = file.size();
    file.append(type).append(data);
    file += big_endian(libdeflate_crc32(0, &file[start], file.size() - start));
}

/// PNG's filter "up", with its number before each row.
std::vector<std::uint8_t> differences_from_above(std::span<const std::uint8_t> bytes, std::size_t row) {
    std::vector<std::uint8_t> filtered(bytes.size() / row * (row + 1));
    const std::vector<std::uint8_t> black(row);
    const std::uint8_t* above = black.data();
    std::uint8_t* out = filtered.data();
    for (const std::uint8_t* line = bytes.data(); line != bytes.data() + bytes.size(); above = line, line += row) {
        *out++ = PNG_FILTER_VALUE_UP;
        for (std::size_t at = 0; at < row; ++at) *out++ = line[at] - above[at];
    }
    return filtered;
}

/// libpng compresses with zlib, which takes ten times as long.
std::string deflated(std::span<const std::uint8_t> bytes) {
    const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
        libdeflate_alloc_compressor(compression_level), libdeflate_free_compressor);
    std::string stream(libdeflate_zlib_compress_bound(compressor.get(), bytes.size()), 0);
    stream.resize(libdeflate_zlib_compress(compressor.get(), bytes.data(), bytes.size(), stream.data(), stream.size()));
    return stream;
}

}  // namespace

RgbaImage read_png(const std::filesystem::path& path) {
    core::size_of_input(path);
    png_image png{.version = PNG_IMAGE_VERSION};
    const std::unique_ptr<png_image, decltype(&png_image_free)> closer(&png, png_image_free);
    const auto refuse = [&](std::string_view why) { throw core::BadInput(fmt::format("{}: {}", path.string(), why)); };
    if (png_image_begin_read_from_file(&png, path.c_str()) == 0) refuse(png.message);
    if (png.width > longest_png_side || png.height > longest_png_side) {
        refuse(fmt::format("a side is over {} pixels", longest_png_side));
    }
    png.format = PNG_FORMAT_RGBA;
    png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
    RgbaImage image{png.width, png.height, std::vector<std::uint8_t>(PNG_IMAGE_SIZE(png))};
    if (png_image_finish_read(&png, nullptr, image.bytes.data(), 0, nullptr) == 0) refuse(png.message);
    return image;
}

void write_png(const std::filesystem::path& destination, std::uint32_t width, std::uint32_t height,
               std::span<const std::uint8_t> bytes, std::string_view comment) {
    const std::size_t row = bytes.size() / height;
    const bool has_alpha = row == std::size_t{4} * width;
    std::string header = big_endian(width) + big_endian(height);
    header += {8, has_alpha ? char{PNG_COLOR_TYPE_RGBA} : char{PNG_COLOR_TYPE_RGB}, 0, 0, 0};

    std::string file = "\x89PNG\r\n\x1a\n";
    add_chunk(file, "IHDR", header);
    add_chunk(file, "sRGB", std::string(1, PNG_sRGB_INTENT_PERCEPTUAL));
    if (!comment.empty()) add_chunk(file, "tEXt", std::string("Comment").append(1, 0).append(comment));
    add_chunk(file, "IDAT", deflated(differences_from_above(bytes, row)));
    add_chunk(file, "IEND", "");
    core::write_file(destination, file);
}

}  // namespace fieldloom::assets
