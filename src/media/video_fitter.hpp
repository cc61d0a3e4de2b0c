#pragma once

#include <cstdint>
#include <optional>
#include <span>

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
    RowPair<Sample> rows(int pair, std::span<std::uint8_t> nv12) const;

    VideoInfo video_;
    int width_;
    int height_;
    VideoColour colour_;
    std::optional<VideoFilter> shaper_;
    std::optional<LightConverter> light_;
    Owned<AVFrame> shaped_;
};

void fill_with_black(std::span<std::uint8_t> nv12);

}  // namespace fieldloom::media
