#include "fieldloom/host/text_image.hpp"

#include <pango/pangoft2.h>

#include <algorithm>
#include <cmath>
#include <memory>

namespace fieldloom::host {
namespace {

constexpr const char* font_name = "Inter, Sans Medium";
// Every image has this height and baseline, in font sizes, so that labels in different scripts line up.
constexpr float line_height = 1.6F;
constexpr float baseline = 1.1F;

template <class T, class Release>
std::unique_ptr<T, Release> own(T* object, Release release) {
    return {object, release};
}

}  // namespace

void add_fonts(const std::filesystem::path& folder) {
    FcConfigAppFontAddDir(nullptr, reinterpret_cast<const FcChar8*>(folder.c_str()));
}

TextImage set_text(std::string_view text, float size_px, std::uint32_t width_px) {
    thread_local const auto fonts = own(pango_ft2_font_map_new(), g_object_unref);
    const auto context = own(pango_font_map_create_context(fonts.get()), g_object_unref);
    const auto layout = own(pango_layout_new(context.get()), g_object_unref);
    const auto font = own(pango_font_description_from_string(font_name), pango_font_description_free);
    const auto valid_text = own(g_utf8_make_valid(text.empty() ? "" : text.data(), std::ssize(text)), g_free);

    const int width = std::max(static_cast<int>(width_px), 1);
    const int height = std::max(static_cast<int>(std::ceil(line_height * size_px)), 1);
    pango_font_description_set_absolute_size(font.get(), size_px * PANGO_SCALE);
    pango_layout_set_font_description(layout.get(), font.get());
    pango_layout_set_single_paragraph_mode(layout.get(), TRUE);
    pango_layout_set_width(layout.get(), width * PANGO_SCALE);
    pango_layout_set_ellipsize(layout.get(), PANGO_ELLIPSIZE_MIDDLE);
    pango_layout_set_alignment(layout.get(), PANGO_ALIGN_CENTER);
    pango_layout_set_text(layout.get(), valid_text.get(), -1);

    TextImage image{.extent = {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height)}};
    image.coverage.resize(static_cast<std::size_t>(width) * height);
    FT_Bitmap bitmap{.rows = image.extent.height,
                     .width = image.extent.width,
                     .pitch = width,
                     .buffer = image.coverage.data(),
                     .num_grays = 256,
                     .pixel_mode = FT_PIXEL_MODE_GRAY};
    const auto top = static_cast<int>(baseline * size_px) - pango_layout_get_baseline(layout.get()) / PANGO_SCALE;
    pango_ft2_render_layout(&bitmap, layout.get(), 0, top);
    return image;
}

}  // namespace fieldloom::host
