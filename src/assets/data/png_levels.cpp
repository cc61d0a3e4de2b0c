#include <png.h>

#include <cstring>
#include <memory>
#include <string>

#include "fieldloom/assets/data/refusal.hpp"
#include "fieldloom/assets/png.hpp"

namespace fieldloom::assets {
namespace {

/// libpng reports an error by a long jump, so all that needs destroying lives here, outside the jump's reach.
struct Reading {
    explicit Reading(std::FILE* file) { png_init_io(png, file); }
    ~Reading() { png_destroy_read_struct(&png, &info, nullptr); }
    Reading(const Reading&) = delete;
    Reading& operator=(const Reading&) = delete;

    static void fail(png_structp png, png_const_charp message) {
        *static_cast<std::string*>(png_get_error_ptr(png)) = message;
        png_longjmp(png, 1);
    }

    bool read() {
        if (setjmp(png_jmpbuf(png)) != 0) return false;
        png_set_user_limits(png, longest_png_side, longest_png_side);
        png_read_png(png, info, PNG_TRANSFORM_EXPAND, nullptr);
        return true;
    }

    std::string error;
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &error, fail, [](png_structp, png_const_charp) {});
    png_infop info = png_create_info_struct(png);
};

}  // namespace

Array read_png_levels(const std::filesystem::path& path) {
    core::size_of_input(path);
    const auto close = [](std::FILE* file) { std::fclose(file); };
    const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"));
    if (!file) refuse(path, std::strerror(errno));
    Reading reading(file.get());
    if (!reading.read()) {
        refuse(path, fmt::format("it is no whole PNG of up to {} pixels a side ({})", longest_png_side, reading.error));
    }
    const bool is_deep = png_get_bit_depth(reading.png, reading.info) == 16;
    Array array{.shape = {png_get_image_height(reading.png, reading.info),
                          png_get_image_width(reading.png, reading.info), png_get_channels(reading.png, reading.info)},
                .white = is_deep ? 65535.0F : 255.0F};
    array.values.reserve(checked_count(path, array.shape));
    for (std::size_t row = 0; row < array.shape[0]; ++row) {
        const png_byte* bytes = png_get_rows(reading.png, reading.info)[row];
        for (std::size_t at = 0; at < array.shape[1] * array.shape[2]; ++at) {
            array.values.push_back(static_cast<float>(is_deep ? bytes[2 * at] * 256 + bytes[2 * at + 1] : bytes[at]));
        }
    }
    return array;
}

}  // namespace fieldloom::assets
