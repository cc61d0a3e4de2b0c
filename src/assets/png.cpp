#include "fieldloom/assets/png.hpp"

#include <fmt/core.h>
#include <png.h>

#include <memory>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/output_file.hpp"

namespace fieldloom::assets {
namespace {

constexpr std::uint32_t longest_side = 8192;

}  // namespace

RgbaImage read_png(const std::filesystem::path& path) {
    png_image png{.version = PNG_IMAGE_VERSION};
    const std::unique_ptr<png_image, decltype(&png_image_free)> closer(&png, png_image_free);
    const auto refuse = [&](const char* why) { throw core::BadInput(fmt::format("{}: {}", path.string(), why)); };
    if (png_image_begin_read_from_file(&png, path.c_str()) == 0) refuse(png.message);
    if (png.width > longest_side || png.height > longest_side) refuse("a side is over 8192 pixels");
    png.format = PNG_FORMAT_RGBA;
    png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
    RgbaImage image{png.width, png.height, std::vector<std::uint8_t>(PNG_IMAGE_SIZE(png))};
    if (png_image_finish_read(&png, nullptr, image.bytes.data(), 0, nullptr) == 0) refuse(png.message);
    return image;
}

void write_png(const std::filesystem::path& destination, const RgbaImage& image) {
    core::OutputFile file(destination);
    png_image png{
        .version = PNG_IMAGE_VERSION, .width = image.width, .height = image.height, .format = PNG_FORMAT_RGBA};
    if (png_image_write_to_file(&png, file.partial_path().c_str(), 0, image.bytes.data(), 0, nullptr) == 0) {
        throw core::Failure(fmt::format("cannot write {}: {}", destination.string(), png.message));
    }
    file.commit();
}

}  // namespace fieldloom::assets
