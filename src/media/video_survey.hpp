#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "fieldloom/media/video_decoder.hpp"

struct SwsContext;

namespace fieldloom::media {

/// How much a picture differed from itself about an eighth of a second earlier.
struct PictureChange {
    double time_s = 0;  ///< Midway between the two frames.
    float amount = 0;   ///< The mean absolute difference of their thumbnails' luma, in 8-bit levels.
};

/// Looks over a file's picture at a fraction of the cost of showing it. Times are container times.
/// It works on the calling thread alone, so survey several files at once.
class VideoSurvey {
public:
    VideoSurvey(const std::filesystem::path& path, const VideoInfo& video);

    /// Where the picture stops decoding, which in a truncated file is before its header says. Empty if none decodes.
    std::optional<double> find_end_s();

    /// Stretches that come in order of time are cheapest.
    std::vector<PictureChange> measure_changes(double from_s, double to_s);

private:
    struct ScalerDeleter {
        void operator()(SwsContext* scaler) const;
    };

    std::vector<std::uint8_t> thumbnail(const AVFrame& frame);

    VideoInfo video_;
    VideoDecoder decoder_;
    std::unique_ptr<SwsContext, ScalerDeleter> scaler_;
};

}  // namespace fieldloom::media
