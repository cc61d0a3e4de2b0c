#include "fieldloom/live/screenshot.hpp"

#include "fieldloom/assets/png.hpp"

namespace fieldloom::live {

void write_screenshot(const render::Picture& picture, const std::filesystem::path& png) {
    assets::RgbaImage image{picture.width, picture.height};
    for (std::size_t row = 0; row < picture.height; ++row) {
        const std::uint8_t* pixel = picture.luma + row * picture.stride;
        for (std::size_t column = 0; column < picture.width; ++column, pixel += 4) {
            image.bytes.insert(image.bytes.end(), {pixel[2], pixel[1], pixel[0], 255});
        }
    }
    assets::write_png(png, image);
}

}  // namespace fieldloom::live
