#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "fieldloom/media/ffmpeg.hpp"
#include "fieldloom/media/media_info.hpp"
#include "fieldloom/media/video_colour.hpp"
#include "fieldloom/media/video_filter.hpp"

namespace fieldloom::media {

/// Turns one file's progressive frames upright, into BT.709, and as large as fits a picture without distortion.
class VideoFitter {
public:
    /// The picture's width and height are even.
    VideoFitter(VideoInfo video, int width, int height);

    /// Fills packed NV12, with black beside a frame of another shape. Frames may change in size and colour.
    void fit(const AVFrame& frame, std::span<std::uint8_t> nv12);

private:
    void prepare_for(const AVFrame& frame);
    template <class Sample>
    RowPair<Sample> rows(const AVFrame& frame, int pair, std::span<std::uint8_t> nv12) const;

    VideoInfo video_;
    int width_;
    int height_;
    std::array<int, 3> layout_{};  ///< The width, height and pixel format that it is prepared for.
    VideoColour colour_;
    std::unique_ptr<VideoFilter> shaper_;  ///< Null if the frames have their shape already.
    std::unique_ptr<LightConverter> light_;
    Owned<AVFrame> shaped_;
};

/// Inline, so that a black picture needs none of FFmpeg.
inline void fill_with_black(std::span<std::uint8_t> nv12) {
    std::ranges::fill(nv12.first(nv12.size() / 3 * 2), 16);
    std::ranges::fill(nv12.last(nv12.size() / 3), 128);
}

}  // namespace fieldloom::media
