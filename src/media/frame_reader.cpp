#include "fieldloom/media/frame_reader.hpp"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

namespace fieldloom::media {

FrameReader::FrameReader(const InputFile& file, int stream, int threads, Gate gate)
    : file_(file),
      stream_(stream),
      gate_(std::move(gate)),
      decoder_(file.open_decoder(stream, threads)),
      packet_(av_packet_alloc()),
      frame_(av_frame_alloc()) {
    file.keep_only(stream);
}

void FrameReader::restart() {
    if (decoder_) avcodec_flush_buffers(decoder_.get());
    damaged_packets_ = 0;
    draining_ = broke_off_ = false;
}

const AVFrame* FrameReader::next() {
    while (decoder_) {
        const int result = avcodec_receive_frame(decoder_.get(), frame_.get());
        if (result >= 0) return frame_.get();
        if (result == AVERROR_EOF || (draining_ && result == AVERROR(EAGAIN))) break;
        if (result == AVERROR(EAGAIN)) {
            send_packet();
        } else {
            ++damaged_packets_;
        }
    }
    return nullptr;
}

void FrameReader::send_packet() {
    int result = 0;
    do {
        av_packet_unref(packet_.get());
        result = av_read_frame(&file_.format(), packet_.get());
    } while (result >= 0 &&
             (packet_->stream_index != stream_ || packet_->size == 0 || (gate_ && !gate_(*packet_, *decoder_))));
    draining_ = result < 0;
    broke_off_ = draining_ && result != AVERROR_EOF;
    if (avcodec_send_packet(decoder_.get(), draining_ ? nullptr : packet_.get()) < 0) ++damaged_packets_;
}

std::optional<double> FrameReader::container_s() const {
    if (frame_->best_effort_timestamp == AV_NOPTS_VALUE) return std::nullopt;
    return static_cast<double>(frame_->best_effort_timestamp) * av_q2d(decoder_->pkt_timebase);
}

}  // namespace fieldloom::media
