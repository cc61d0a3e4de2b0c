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

    colour_ = VideoColour::of(frame);
    light_.reset();
    if (colour_.needs_light()) light_.emplace(colour_);
    const std::string scale =
        fmt::format("scale={}:{}:flags=bicubic:in_range={}:out_range=tv{}",
                    fitted_length(room_down * aspect, room_across), fitted_length(room_across / aspect, room_down),
                    colour_.full_range ? "pc" : "tv", colour_.rgb ? ":out_color_matrix=bt709" : "");
    shaper_.emplace(frame, fmt::format("crop={}:{}:0:0,{},format={}{}{}", kept_width, kept_height, scale,
                                       light_ ? "yuv420p10" : "yuv420p", video_.mirrored ? ",hflip" : "",
                                       turn_filters(video_.rotation_degrees)));
}

template <class Sample>
RowPair<Sample> VideoFitter::rows(int pair, std::span<std::uint8_t> nv12) const {
    const AVFrame& frame = *shaped_;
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
    if (!shaper_ || !shaper_->takes(frame) || VideoColour::of(frame) != colour_) prepare_for(frame);
    shaper_->push(frame, 0);
    if (!shaper_->pull(*shaped_)) throw core::Failure("cannot convert the picture: FFmpeg's filters gave none");
    if (shaped_->width != width_ || shaped_->height != height_) fill_with_black(nv12);
    const int pairs = shaped_->height / 2;
    if (light_) {
        tbb::parallel_for(0, pairs, [&](int pair) { light_->convert(rows<std::uint16_t>(pair, nv12)); });
    } else {
        for (int pair = 0; pair < pairs; ++pair) change_matrix(colour_.matrix, rows<std::uint8_t>(pair, nv12));
    }
}

void fill_with_black(std::span<std::uint8_t> nv12) {
    std::ranges::fill(nv12.first(nv12.size() / 3 * 2), 16);
    std::ranges::fill(nv12.last(nv12.size() / 3), 128);
}

}  // namespace fieldloom::media
