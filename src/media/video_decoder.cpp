#include "fieldloom/media/video_decoder.hpp"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

#include <algorithm>
#include <cmath>

namespace fieldloom::media {
namespace {

/// A deinterlacer looks at the frame before the one it works on.
constexpr double lead_frames = 1.5;

bool is_key(const AVPacket& packet) {
    return (packet.flags & AV_PKT_FLAG_KEY) != 0;
}

bool is_intra_only(AVCodecID codec) {
    const AVCodecDescriptor* descriptor = avcodec_descriptor_get(codec);
    return descriptor != nullptr && (descriptor->props & AV_CODEC_PROP_INTRA_ONLY) != 0;
}

}  // namespace

VideoDecoder::VideoDecoder(std::filesystem::path path, VideoInfo video, Effort effort)
    : path_(std::move(path)), video_(std::move(video)), effort_(effort) {
    open();
}

void VideoDecoder::open() {
    frames_.reset();
    file_.emplace(path_);
    frames_.emplace(*file_, video_.stream, effort_ == Effort::exact ? worker_threads() : 1,
                    [this](const AVPacket& packet, AVCodecContext& decoder) { return admit(packet, decoder); });
    tick_s_ = av_q2d(file_->format().streams[video_.stream]->time_base);
}

bool VideoDecoder::move_file_to(double time_s) {
    return av_seek_frame(&file_->format(), video_.stream, std::llround(time_s / tick_s_), AVSEEK_FLAG_BACKWARD) >= 0;
}

/// Whether the first key frame after a seek to `from_s` appears by `time_s`. Files with no index land anywhere.
bool VideoDecoder::lands_before(double from_s, double time_s) {
    if (!move_file_to(from_s)) return false;
    const int delay_frames = file_->format().streams[video_.stream]->codecpar->video_delay;
    const Owned<AVPacket> packet(av_packet_alloc());
    for (; av_read_frame(&file_->format(), packet.get()) >= 0; av_packet_unref(packet.get())) {
        const bool has_pts = packet->pts != AV_NOPTS_VALUE;
        if (packet->stream_index != video_.stream || (!has_pts && packet->dts == AV_NOPTS_VALUE)) continue;
        const double shown_s =
            has_pts ? packet->pts * tick_s_ : packet->dts * tick_s_ + delay_frames / video_.rate.hz();
        if (is_key(*packet)) return shown_s <= time_s;
        if (shown_s > time_s + 1) break;
    }
    return false;
}

void VideoDecoder::seek(double time_s) {
    wanted_s_ = time_s;
    superseding_s_ = key_frame_s_ = read_until_s_ = time_s_ = never;
    concealed_ = false;
    const AVFormatContext& format = file_->format();
    if (format.streams[video_.stream]->codecpar->field_order > AV_FIELD_PROGRESSIVE) {
        time_s -= lead_frames / video_.rate.hz();
    }
    const bool has_times = (format.iformat->flags & AVFMT_NOTIMESTAMPS) == 0;
    for (double back_s = 0; has_times && time_s - back_s > video_.start_s; back_s = 2 * back_s + 0.5) {
        awaits_key_frame_ = lands_before(time_s - back_s, time_s) && move_file_to(time_s - back_s);
        if (awaits_key_frame_) return frames_->restart();
    }
    awaits_key_frame_ = false;
    open();  // The one way to the very start that every format has.
}

bool VideoDecoder::is_worth_seeking(double time_s) const {
    constexpr double least_saving_s = 0.25;
    constexpr double usual_key_interval_s = 2;
    const double position_s = std::max({read_until_s_, wanted_s_, video_.start_s});
    const AVFormatContext& format = file_->format();
    if (time_s < position_s + least_saving_s || (format.iformat->flags & AVFMT_NOTIMESTAMPS) != 0) return false;
    AVStream* stream = format.streams[video_.stream];
    const std::int64_t ticks = std::llround(time_s / tick_s_);
    const AVIndexEntry* key = avformat_index_get_entry_from_timestamp(stream, ticks, AVSEEK_FLAG_BACKWARD);
    if (key != nullptr && key->timestamp * tick_s_ > position_s + least_saving_s) return true;
    const bool index_reaches = av_index_search_timestamp(stream, ticks, AVSEEK_FLAG_ANY) >= 0;
    return !index_reaches && time_s > position_s + usual_key_interval_s;
}

bool VideoDecoder::skip_to(double time_s) {
    const bool seeks = is_worth_seeking(time_s);
    if (seeks) seek(time_s);
    wanted_s_ = time_s;
    return seeks;
}

bool VideoDecoder::admit(const AVPacket& packet, AVCodecContext& decoder) {
    const bool has_pts = packet.pts != AV_NOPTS_VALUE;
    const double shown_s = static_cast<double>(has_pts ? packet.pts : packet.dts) * tick_s_;
    if (awaits_key_frame_) {
        if (!is_key(packet)) return false;
        awaits_key_frame_ = false;
        key_frame_s_ = shown_s;
    }
    if (has_pts && shown_s < key_frame_s_) return false;  // It leans on frames from before the seek.
    const double frame_s = 1 / video_.rate.hz();
    read_until_s_ = std::max(read_until_s_, shown_s + std::max(frame_s, packet.duration * tick_s_));

    const bool is_early = has_pts && shown_s < wanted_s_ - lead_frames * frame_s;
    if (effort_ == Effort::glance) {
        decoder.skip_frame = AVDISCARD_NONREF;
        decoder.skip_loop_filter = AVDISCARD_ALL;
        return !is_early || !is_intra_only(decoder.codec_id);
    }
    if (has_pts) {
        // An early frame may still be showing, where frames come unevenly, unless a later one is known to replace it.
        decoder.skip_frame = shown_s < superseding_s_ ? AVDISCARD_NONREF : AVDISCARD_DEFAULT;
        if (is_early && (packet.flags & AV_PKT_FLAG_DISCARD) == 0) superseding_s_ = std::max(superseding_s_, shown_s);
    }
    return true;
}

double VideoDecoder::time_of_frame() const {
    const double frame_s = 1 / video_.rate.hz();
    const double expected_s = time_s_ == never ? video_.start_s : time_s_ + frame_s;
    const std::optional<double> stamp_s = frames_->container_s();
    // One wild timestamp would freeze the picture for good.
    if (!stamp_s || *stamp_s > video_.start_s + video_.duration_s + 1) return expected_s;
    // Timestamps rounded to a coarse tick wobble. Near a tie between two frames that would drop and repeat by turns.
    const bool is_rounded = tick_s_ < frame_s / 4 && std::abs(*stamp_s - expected_s) < tick_s_;
    return is_rounded ? std::clamp(expected_s, *stamp_s - tick_s_ / 2, *stamp_s + tick_s_ / 2) : *stamp_s;
}

const AVFrame* VideoDecoder::next() {
    const AVFrame* frame = frames_->next();
    if (frame == nullptr) return nullptr;
    time_s_ = time_of_frame();
    concealed_ = concealed_ || frame->decode_error_flags != 0;
    return frame;
}

}  // namespace fieldloom::media
