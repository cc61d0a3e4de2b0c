#include "fieldloom/media/packet_reader.hpp"

extern "C" {
#include <libavformat/avformat.h>
#include <libavutil/pixdesc.h>
}

namespace fieldloom::media {

PacketFormat packet_format_of(const AVStream& stream) {
    const AVCodecParameters& coded = *stream.codecpar;
    const char* pixel_format = av_get_pix_fmt_name(static_cast<AVPixelFormat>(coded.format));
    return {avcodec_get_name(coded.codec_id),
            pixel_format != nullptr ? pixel_format : "",
            coded.width,
            coded.height,
            {coded.extradata, coded.extradata + coded.extradata_size}};
}

PacketReader::PacketReader(const std::filesystem::path& path, const VideoInfo& video)
    : file_(path),
      video_(video),
      format_(packet_format_of(*file_.format().streams[video.stream])),
      packet_(av_packet_alloc()) {
    file_.keep_only(video.stream);
}

std::optional<PacketReader::Packet> PacketReader::next() {
    do {
        av_packet_unref(packet_.get());
        if (av_read_frame(&file_.format(), packet_.get()) < 0) return std::nullopt;
    } while (packet_->stream_index != video_.stream);
    const double tick_s = av_q2d(file_.format().streams[video_.stream]->time_base);
    const auto time_of = [&](std::int64_t ticks, double otherwise_s) {
        return ticks == AV_NOPTS_VALUE ? otherwise_s : static_cast<double>(ticks) * tick_s;
    };
    const double counted_s = video_.start_s + static_cast<double>(sequence_) / video_.rate.hz();
    const double shown_s = time_of(packet_->pts, time_of(packet_->dts, counted_s));
    return Packet{{.bytes = {packet_->data, static_cast<std::size_t>(packet_->size)},
                   .key = (packet_->flags & AV_PKT_FLAG_KEY) != 0,
                   .device_s = shown_s,
                   .sequence = sequence_++},
                  time_of(packet_->dts, shown_s)};
}

}  // namespace fieldloom::media
