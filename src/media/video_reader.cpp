#include "fieldloom/media/video_reader.hpp"

extern "C" {
#include <libavutil/frame.h>
}

#include <fmt/core.h>

#include <algorithm>

#include "fieldloom/media/video_decoder.hpp"
#include "fieldloom/media/video_fitter.hpp"

namespace fieldloom::media {
namespace {

bool is_interlaced(const AVFrame& frame) {
#ifdef AV_FRAME_FLAG_INTERLACED
    return (frame.flags & AV_FRAME_FLAG_INTERLACED) != 0;
#else
    return frame.interlaced_frame != 0;
#endif
}

struct TimedFrame {
    Owned<AVFrame> frame{av_frame_alloc()};
    double time_s = 0;

    bool empty() const { return frame->buf[0] == nullptr; }
    void clear() const { av_frame_unref(frame.get()); }
};

}  // namespace

class VideoReader::State {
public:
    State(const std::filesystem::path& path, const VideoInfo& video, const PictureFormat& format)
        : decoder_(path, video, VideoDecoder::Effort::exact),
          fitter_(video, format.width, format.height),
          bytes_(std::size_t{3} * format.width * format.height / 2),
          half_frame_s_(0.5 / std::max(video.rate.hz(), format.rate.hz())),
          shows_fields_(format.rate.hz() > 1.1 * video.rate.hz()) {}

    std::optional<Picture> at(double time_s) {
        const double due_s = time_s + half_frame_s_;
        move_to(due_s);
        while ((!coming_.empty() || pull()) && (showing_.empty() || coming_.time_s <= due_s)) {
            std::swap(showing_, coming_);
            coming_.clear();
            picture_.reset();
        }
        met_damage_ = met_damage_ || decoder_.met_damage();
        if (!picture_ && !showing_.empty()) {
            auto nv12 = std::make_shared<std::vector<std::uint8_t>>(bytes_);
            fitter_.fit(*showing_.frame, *nv12);
            picture_ = Picture{showing_.time_s, std::move(nv12)};
        }
        return picture_;
    }

    bool met_damage() const { return met_damage_; }

private:
    void move_to(double due_s) {
        const bool goes_back = due_s < due_s_ && due_s < showing_.time_s;
        due_s_ = due_s;
        if (goes_back) decoder_.seek(due_s);
        if (!goes_back && !decoder_.skip_to(due_s)) return;
        showing_.clear();
        coming_.clear();
        deinterlacer_.reset();
    }

    /// Takes the next progressive frame into `coming_`.
    bool pull() {
        for (bool ended = false; !pull_deinterlaced();) {
            if (ended) return false;
            const AVFrame* frame = decoder_.next();
            ended = frame == nullptr;
            if (ended) {
                if (deinterlacer_) deinterlacer_->close();
                continue;
            }
            if (deinterlacer_ && !deinterlacer_->takes(*frame)) deinterlacer_.reset();
            if (!deinterlacer_ && !is_interlaced(*frame)) {
                av_frame_ref(coming_.frame.get(), frame);
                coming_.time_s = decoder_.time_s();
                return true;
            }
            if (!deinterlacer_) {
                deinterlacer_ = make_video_filter(
                    *frame, fmt::format("bwdif=mode={}:deint=interlaced", shows_fields_ ? "send_field" : "send_frame"));
            }
            matrix_ = frame->colorspace;
            range_ = frame->color_range;
            deinterlacer_->push(*frame, decoder_.time_s());
        }
        return true;
    }

    bool pull_deinterlaced() {
        if (!deinterlacer_ || !deinterlacer_->pull(*coming_.frame)) return false;
        coming_.frame->colorspace = matrix_;
        coming_.frame->color_range = range_;
        coming_.time_s = deinterlacer_->time_s(*coming_.frame);
        return true;
    }

    VideoDecoder decoder_;
    VideoFitter fitter_;
    std::size_t bytes_;
    double half_frame_s_;
    bool shows_fields_;
    std::unique_ptr<VideoFilter> deinterlacer_;
    AVColorSpace matrix_ = AVCOL_SPC_UNSPECIFIED;  ///< The tags of the frames inside the deinterlacer.
    AVColorRange range_ = AVCOL_RANGE_UNSPECIFIED;
    TimedFrame showing_;
    TimedFrame coming_;
    std::optional<Picture> picture_;  ///< Made from `showing_`.
    double due_s_ = -std::numeric_limits<double>::infinity();
    bool met_damage_ = false;
};

VideoReader::VideoReader(const std::filesystem::path& path, const VideoInfo& video, const PictureFormat& format)
    : state_(std::make_unique<State>(path, video, format)) {}

VideoReader::~VideoReader() = default;

std::optional<Picture> VideoReader::at(double time_s) {
    return state_->at(time_s);
}

bool VideoReader::met_damage() const {
    return state_->met_damage();
}

}  // namespace fieldloom::media
