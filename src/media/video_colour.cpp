#include "fieldloom/media/video_colour.hpp"

extern "C" {
#include <libavutil/frame.h>
#include <libavutil/pixdesc.h>
}

#include <algorithm>
#include <cmath>
#include <string_view>

namespace fieldloom::media {
namespace {

constexpr LumaWeights bt601{0.299F, 0.114F};
constexpr LumaWeights bt2020{0.2627F, 0.0593F};

Transfer transfer_of(const AVFrame& frame) {
    if (frame.color_trc == AVCOL_TRC_ARIB_STD_B67) return Transfer::hlg;
    return frame.color_trc == AVCOL_TRC_SMPTE2084 ? Transfer::pq : Transfer::sdr;
}

/// Standard definition's primaries are so near BT.709's that no player converts them.
Gamut gamut_of(const AVFrame& frame) {
    if (frame.color_primaries == AVCOL_PRI_SMPTE432) return Gamut::display_p3;
    const bool is_untagged_hdr = frame.color_primaries == AVCOL_PRI_UNSPECIFIED && transfer_of(frame) != Transfer::sdr;
    return frame.color_primaries == AVCOL_PRI_BT2020 || is_untagged_hdr ? Gamut::bt2020 : Gamut::bt709;
}

LumaWeights matrix_of(const AVFrame& frame) {
    switch (frame.colorspace) {
        case AVCOL_SPC_BT709:
            return {};
        case AVCOL_SPC_BT470BG:
        case AVCOL_SPC_SMPTE170M:
        case AVCOL_SPC_FCC:
            return bt601;
        case AVCOL_SPC_SMPTE240M:
            return {0.212F, 0.087F};
        case AVCOL_SPC_BT2020_NCL:
        case AVCOL_SPC_BT2020_CL:
            return bt2020;
        default:
            if (gamut_of(frame) == Gamut::bt2020) return bt2020;
            return std::max(frame.width, frame.height) >= 1280 || std::min(frame.width, frame.height) > 576
                       ? LumaWeights{}
                       : bt601;
    }
}

}  // namespace

VideoColour VideoColour::of(const AVFrame& frame) {
    const AVPixFmtDescriptor& layout = *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
    VideoColour colour{.transfer = transfer_of(frame), .gamut = gamut_of(frame), .full_range = true};
    colour.rgb = (layout.flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) != 0;
    if (colour.rgb) return colour;
    colour.matrix = matrix_of(frame);
    const bool is_grey = layout.nb_components < 3;
    colour.full_range = frame.color_range == AVCOL_RANGE_JPEG || std::string_view(layout.name).starts_with("yuvj") ||
                        (is_grey && frame.color_range != AVCOL_RANGE_MPEG);
    return colour;
}

void change_matrix(LumaWeights from, const RowPair<std::uint8_t>& rows) {
    const auto [luma, cb, cr, luma_out, chroma_out, width] = rows;
    constexpr LumaWeights to;
    if (from == to) {
        for (const int row : {0, 1}) std::copy_n(luma[row], width, luma_out[row]);
        for (int x = 0; x < width / 2; ++x) {
            chroma_out[2 * x] = cb[x];
            chroma_out[2 * x + 1] = cr[x];
        }
        return;
    }
    // Grey is grey in every matrix, so chroma alone says how luma and chroma change.
    constexpr int bits = 14;
    const auto change_for = [&](float blue_difference, float red_difference) {
        const float red = 2 * (1 - from.red) * red_difference;
        const float blue = 2 * (1 - from.blue) * blue_difference;
        const float green = -(from.red * red + from.blue * blue) / from.green();
        const float lift = to.red * red + to.green() * green + to.blue * blue;
        const auto fixed = [](float value) { return static_cast<std::int16_t>(std::lround(value * (1 << bits))); };
        return std::array{fixed(lift * 219 / 224), fixed((blue - lift) / (2 * (1 - to.blue))),
                          fixed((red - lift) / (2 * (1 - to.red)))};
    };
    const auto by_cb = change_for(1, 0);
    const auto by_cr = change_for(0, 1);
    const auto mix = [by_cb, by_cr, cb = cb, cr = cr](int plane, int x) {
        const int sum = by_cb[plane] * static_cast<std::int16_t>(cb[x] - 128) +
                        by_cr[plane] * static_cast<std::int16_t>(cr[x] - 128);
        return static_cast<std::int16_t>((sum + (1 << (bits - 1))) >> bits);
    };
    const auto byte = [](int value) { return std::clamp<std::int16_t>(static_cast<std::int16_t>(value), 0, 255); };
    for (const int row : {0, 1}) {
        const std::uint8_t* in = luma[row];
        std::uint8_t* out = luma_out[row];
        for (int x = 0; x < width / 2; ++x) {
            const int lift = mix(0, x);
            out[2 * x] = byte(in[2 * x] + lift);
            out[2 * x + 1] = byte(in[2 * x + 1] + lift);
        }
    }
    for (int x = 0; x < width / 2; ++x) {
        chroma_out[2 * x] = byte(128 + mix(1, x));
        chroma_out[2 * x + 1] = byte(128 + mix(2, x));
    }
}

}  // namespace fieldloom::media
