#include "fieldloom/media/ffmpeg.hpp"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

#include <tbb/global_control.h>
#include <tbb/info.h>

#include <algorithm>
#include <array>
#include <utility>

namespace fieldloom::media {

void FfmpegDeleter::operator()(AVCodecContext* codec) const {
    avcodec_free_context(&codec);
}

void FfmpegDeleter::operator()(AVFrame* frame) const {
    av_frame_free(&frame);
}

void FfmpegDeleter::operator()(AVPacket* packet) const {
    av_packet_free(&packet);
}

Owned<AVCodecContext> open_decoder(const AVStream& source, int threads) {
    const AVCodec* codec = avcodec_find_decoder(source.codecpar->codec_id);
    if (codec == nullptr) return nullptr;
    Owned<AVCodecContext> decoder(avcodec_alloc_context3(codec));
    if (avcodec_parameters_to_context(decoder.get(), source.codecpar) < 0) return nullptr;
    decoder->pkt_timebase = source.time_base;
    decoder->thread_count = threads;
    if (avcodec_open2(decoder.get(), codec, nullptr) < 0) return nullptr;
    return decoder;
}

std::optional<int> thread_limit() {
    const std::size_t allowed = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
    if (std::cmp_greater_equal(allowed, tbb::info::default_concurrency())) return std::nullopt;
    return static_cast<int>(allowed);
}

int worker_threads() {
    return std::min(thread_limit().value_or(tbb::info::default_concurrency()), 16);
}

std::string error_text(int code) {
    std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
    av_strerror(code, text.data(), text.size());
    return text.data();
}

}  // namespace fieldloom::media
