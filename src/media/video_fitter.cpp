#include "fieldloom/media/video_fitter.hpp"

extern "C" {
#include <libavutil/frame.h>
}

#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>

#include "fieldloom/core/error.hpp"

namespace fieldloom::media {
namespace {

/// A bar thinner than the rounding of a size would be a flaw, not a frame.
int fitted_length(double wanted, int available) {
    return wanted > available - 2 ? available : std::max(2, 2 * static_cast<int>(std::lround(wanted / 2)));
}

std::array<int, 3> layout_of(const AVFrame& frame) {
    return {frame.width, frame.height, frame.format};
}

const char* turn_filters(int clockwise_degrees) {
    constexpr std::array filters{"", ",transpose=clock", ",hflip,vflip", ",transpose=cclock"};
    return filters.at(clockwise_degrees / 90);
}

}  // namespace

VideoFitter::VideoFitter(VideoInfo video, int width, int height)
    : video_(std::move(video)), width_(width), height_(height), shaped_(av_frame_alloc()) {}

void VideoFitter::prepare_for(const AVFrame& frame) {
    // The container's word on the pixels' shape is for the size that it states.
    const bool is_resized = frame.width != video_.width || frame.height != video_.height;
    const double pixel_aspect =
        is_resized && frame.sample_aspect_ratio.num > 0 ? av_q2d(frame.sample_aspect_ratio) : video_.pixel_aspect;
    // Losing an odd row or column is better than resampling all the others.
    const int kept_width = std::max(1, frame.width & ~1);
    const int kept_height = std::max(1, frame.height & ~1);
    const bool is_sideways = video_.rotation_degrees % 180 != 0;
    const int room_across = is_sideways ? height_ : width_;
    const int room_down = is_sideways ? width_ : height_;
    const double aspect = pixel_aspect * kept_width / kept_height;
    const int across = fitted_length(room_down * aspect, room_across);
    const int down = fitted_length(room_across / aspect, room_down);

    colour_ = VideoColour::of(frame);
    light_ = colour_.needs_light() ? std::make_unique<LightConverter>(colour_) : nullptr;
    const bool is_shaped = layout_of(frame) == std::array<int, 3>{across, down, AV_PIX_FMT_YUV420P} &&
                           !colour_.full_range && !light_ && !video_.mirrored && video_.rotation_degrees == 0;
    const std::string chain = fmt::format(
        "crop={}:{}:0:0,scale={}:{}:flags=bicubic:in_range={}:out_range=tv{},format={}{}{}", kept_width, kept_height,
        across, down, colour_.full_range ? "pc" : "tv", colour_.rgb ? ":out_color_matrix=bt709" : "",
        light_ ? "yuv420p10" : "yuv420p", video_.mirrored ? ",hflip" : "", turn_filters(video_.rotation_degrees));
    layout_ = {};  // Should the filters refuse, the next frame tries again.
    shaper_ = is_shaped ? nullptr : make_video_filter(frame, chain);
    layout_ = layout_of(frame);
}

template <class Sample>
RowPair<Sample> VideoFitter::rows(const AVFrame& frame, int pair, std::span<std::uint8_t> nv12) const {
    const auto in = [&](int plane, std::ptrdiff_t row) {
        return reinterpret_cast<const Sample*>(frame.data[plane] + row * frame.linesize[plane]);
    };
    const auto out = [&](std::size_t row) { return &nv12[row * width_ + (width_ - frame.width) / 4 * 2]; };
    const int pair_out = pair + (height_ - frame.height) / 4;
    return {.luma = {in(0, 2 * pair), in(0, 2 * pair + 1)},
            .cb = in(1, pair),
            .cr = in(2, pair),
            .luma_out = {out(2 * pair_out), out(2 * pair_out + 1)},
            .chroma_out = out(height_ + pair_out),
            .width = frame.width};
}

void VideoFitter::fit(const AVFrame& frame, std::span<std::uint8_t> nv12) {
    if (layout_of(frame) != layout_ || VideoColour::of(frame) != colour_) prepare_for(frame);
    if (shaper_) {
        shaper_->push(frame, 0);
        if (!shaper_->pull(*shaped_)) throw core::Failure("cannot convert the picture: FFmpeg's filters gave none");
    }
    const AVFrame& shaped = shaper_ ? *shaped_ : frame;
    if (shaped.width != width_ || shaped.height != height_) fill_with_black(nv12);
    const int pairs = shaped.height / 2;
    if (light_) {
        tbb::parallel_for(0, pairs, [&](int pair) { light_->convert(rows<std::uint16_t>(shaped, pair, nv12)); });
    } else {
        for (int pair = 0; pair < pairs; ++pair) change_matrix(colour_.matrix, rows<std::uint8_t>(shaped, pair, nv12));
    }
}

}  // namespace fieldloom::media
