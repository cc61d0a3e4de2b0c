#include "fieldloom/media/video_filter.hpp"

extern "C" {
#include <libavfilter/avfilter.h>
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
}

#include <fmt/core.h>

#include <cmath>

#include "fieldloom/core/error.hpp"

namespace fieldloom::media {
namespace {

constexpr int ticks_per_second = 1'000'000;

void check(int result) {
    if (result < 0) throw core::Failure(fmt::format("cannot convert the picture: {}", error_text(result)));
}

}  // namespace

void VideoFilter::GraphDeleter::operator()(AVFilterGraph* graph) const {
    avfilter_graph_free(&graph);
}

VideoFilter::VideoFilter(const AVFrame& like, const std::string& chain)
    : graph_(avfilter_graph_alloc()), width_(like.width), height_(like.height), format_(like.format) {
    graph_->nb_threads = worker_threads();
    const std::string text =
        fmt::format("buffer@in=video_size={}x{}:pix_fmt={}:time_base=1/{}:pixel_aspect=1/1,{},buffersink@out", width_,
                    height_, format_, ticks_per_second, chain);
    check(avfilter_graph_parse_ptr(graph_.get(), text.c_str(), nullptr, nullptr, nullptr));
    check(avfilter_graph_config(graph_.get(), nullptr));
    source_ = avfilter_graph_get_filter(graph_.get(), "buffer@in");
    sink_ = avfilter_graph_get_filter(graph_.get(), "buffersink@out");
}

bool VideoFilter::takes(const AVFrame& frame) const {
    return frame.width == width_ && frame.height == height_ && frame.format == format_;
}

void VideoFilter::push(const AVFrame& frame, double time_s) {
    const Owned<AVFrame> plain(av_frame_clone(&frame));
    plain->pts = std::llround(time_s * ticks_per_second);
    plain->sample_aspect_ratio = {1, 1};
    plain->colorspace = AVCOL_SPC_UNSPECIFIED;
    plain->color_range = AVCOL_RANGE_UNSPECIFIED;
    check(av_buffersrc_add_frame(source_, plain.get()));
}

void VideoFilter::close() {
    check(av_buffersrc_add_frame(source_, nullptr));
}

bool VideoFilter::pull(AVFrame& frame) {
    av_frame_unref(&frame);
    const int result = av_buffersink_get_frame(sink_, &frame);
    if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) return false;
    check(result);
    return true;
}

double VideoFilter::time_s(const AVFrame& frame) const {
    return static_cast<double>(frame.pts) * av_q2d(av_buffersink_get_time_base(sink_));
}

}  // namespace fieldloom::media
