#include <cstdint>  // FFmpeg needs it first.

extern "C" {
#include <libavfilter/avfilter.h>
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
}

#include <fmt/core.h>

#include <cmath>

#include "fieldloom/core/error.hpp"
#include "fieldloom/media/ffmpeg.hpp"
#include "fieldloom/media/video_filter.hpp"

namespace fieldloom::media {
namespace {

constexpr int ticks_per_second = 1'000'000;

void check(int result) {
    if (result < 0) throw core::Failure(fmt::format("cannot convert the picture: {}", error_text(result)));
}

struct GraphDeleter {
    void operator()(AVFilterGraph* graph) const { avfilter_graph_free(&graph); }
};

class Graph final : public VideoFilter {
public:
    Graph(const AVFrame& like, const char* chain) : width_(like.width), height_(like.height), format_(like.format) {
        graph_->nb_threads = worker_threads();
        const std::string text =
            fmt::format("buffer@in=video_size={}x{}:pix_fmt={}:time_base=1/{}:pixel_aspect=1/1,{},buffersink@out",
                        width_, height_, format_, ticks_per_second, chain);
        check(avfilter_graph_parse_ptr(graph_.get(), text.c_str(), nullptr, nullptr, nullptr));
        check(avfilter_graph_config(graph_.get(), nullptr));
        source_ = avfilter_graph_get_filter(graph_.get(), "buffer@in");
        sink_ = avfilter_graph_get_filter(graph_.get(), "buffersink@out");
    }

    bool takes(const AVFrame& frame) const override {
        return frame.width == width_ && frame.height == height_ && frame.format == format_;
    }

    void push(const AVFrame& frame, double time_s) override {
        const Owned<AVFrame> plain(av_frame_clone(&frame));
        plain->pts = std::llround(time_s * ticks_per_second);
        plain->sample_aspect_ratio = {1, 1};
        plain->colorspace = AVCOL_SPC_UNSPECIFIED;
        plain->color_range = AVCOL_RANGE_UNSPECIFIED;
        check(av_buffersrc_add_frame(source_, plain.get()));
    }

    void close() override { check(av_buffersrc_add_frame(source_, nullptr)); }

    bool pull(AVFrame& frame) override {
        av_frame_unref(&frame);
        const int result = av_buffersink_get_frame(sink_, &frame);
        if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) return false;
        check(result);
        return true;
    }

    double time_s(const AVFrame& frame) const override {
        return static_cast<double>(frame.pts) * av_q2d(av_buffersink_get_time_base(sink_));
    }

private:
    std::unique_ptr<AVFilterGraph, GraphDeleter> graph_{avfilter_graph_alloc()};
    AVFilterContext* source_ = nullptr;
    AVFilterContext* sink_ = nullptr;
    int width_;
    int height_;
    int format_;
};

}  // namespace
}  // namespace fieldloom::media

fieldloom::media::VideoFilter* fieldloom_video_filter(const AVFrame& like, const char* chain) {
    return new fieldloom::media::Graph(like, chain);
}
