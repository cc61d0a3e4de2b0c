#include "fieldloom/media/feed.hpp"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libswresample/swresample.h>
}

#include <dlfcn.h>
#include <fmt/core.h>
#include <syslog.h>

#include <array>
#include <chrono>
#include <cmath>
#include <utility>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/input_file.hpp"
#include "fieldloom/media/feed_counter.hpp"
#include "fieldloom/media/ffmpeg.hpp"
#include "fieldloom/media/packet_reader.hpp"

namespace fieldloom::media {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds patience{2};
constexpr double longest_picture_jump_s = 10;

bool is_multicast(const std::string& host) {
    const long first = std::strtol(host.c_str(), nullptr, 10);
    return (first >= 224 && first <= 239) || host.starts_with("ff") || host.starts_with("FF");
}

/// libsrt writes a line to standard error for each lost packet, and FFmpeg, which loads it, has no option against that.
void silence_libraries() {
    av_log_set_level(AV_LOG_QUIET);
    if (void* set_level = dlsym(RTLD_DEFAULT, "srt_setloglevel")) reinterpret_cast<void (*)(int)>(set_level)(LOG_CRIT);
}

/// One connection.
class Reception {
public:
    Reception(const FeedHandlers& handlers, std::stop_token stop) : handlers_(handlers), stop_(std::move(stop)) {}
    ~Reception() {
        swr_free(&converter_);
        avformat_close_input(&format_);
    }

    std::string run(const FeedAddress& address) {
        int result = open(address);
        if (result == AVERROR_PATCHWELCOME) return "it needs the sender's SDP file";
        if (result < 0) return fmt::format("waiting for a sender ({})", error_text(result));
        choose_streams();
        if (!decoder_ && picture_stream_ == nullptr) return "it holds no sound or picture that can be decoded";

        const Owned<AVPacket> packet(av_packet_alloc());
        bool opened = false;
        while ((result = av_read_frame(format_, packet.get())) >= 0) {
            if (!std::exchange(opened, true))
                handlers_.on_open(picture_stream_ != nullptr ? &picture_format_ : nullptr);
            const AVStream* stream = format_->streams[packet->stream_index];
            if (stream == sound_stream_ && packet->size > 0) decode(*packet);
            if (stream == picture_stream_) pass_on(*packet);
            av_packet_unref(packet.get());
            deadline_ = Clock::now() + patience;
        }
        if (!opened) return "waiting for a sender";
        return result == AVERROR_EXIT ? "the sender has fallen silent" : "the sender has gone";
    }

private:
    static int should_give_up(void* opaque) {
        const auto& self = *static_cast<Reception*>(opaque);
        return self.stop_.stop_requested() || Clock::now() > self.deadline_ ? 1 : 0;
    }

    int open(const FeedAddress& address) {
        silence_libraries();
        format_ = avformat_alloc_context();
        format_->interrupt_callback = {should_give_up, this};
        format_->flags |= AVFMT_FLAG_DISCARD_CORRUPT;
        format_->max_analyze_duration = AV_TIME_BASE / 4;
        format_->fps_probe_size = 0;
        const bool is_srt = address.url.starts_with("srt://");
        AVDictionary* options = nullptr;
        av_dict_set(&options, "protocol_whitelist", is_srt ? "srt" : "file,rtp,udp", 0);
        av_dict_set(&options, "scan_all_pmts", "0", 0);
        if (const std::string host = address.host(); !is_srt && !is_multicast(host)) {
            av_dict_set(&options, "localaddr", host.c_str(), 0);
        }
        const std::string name = address.url.empty() ? "file:" + address.sdp.string() : address.url;
        const char* demuxer = is_srt ? "mpegts" : address.url.empty() ? "sdp" : "rtp";
        const int result = avformat_open_input(&format_, name.c_str(), av_find_input_format(demuxer), &options);
        av_dict_free(&options);
        if (result < 0) return result;
        return avformat_find_stream_info(format_, nullptr);
    }

    void choose_streams() {
        for (const AVStream* stream : std::span(format_->streams, format_->nb_streams)) {
            const AVCodecParameters& parameters = *stream->codecpar;
            if (avcodec_find_decoder(parameters.codec_id) == nullptr) continue;
            if (parameters.codec_type == AVMEDIA_TYPE_AUDIO && !decoder_) {
                decoder_ = open_decoder(*stream, 1);
                sound_stream_ = decoder_ ? stream : nullptr;
                // With several streams, FFmpeg moves RTP's timestamps at each of the sender's reports.
                counter_ = FeedCounter(format_->nb_streams == 1 && stream->time_base.den == parameters.sample_rate);
            } else if (parameters.codec_type == AVMEDIA_TYPE_VIDEO && picture_stream_ == nullptr) {
                picture_stream_ = stream;
                picture_format_ = packet_format_of(*stream);
            }
        }
    }

    void decode(const AVPacket& packet) {
        if (avcodec_send_packet(decoder_.get(), &packet) < 0) return;  // The next timestamp shows the loss.
        while (avcodec_receive_frame(decoder_.get(), frame_.get()) >= 0) {
            if (frame_->nb_samples <= 0 || frame_->sample_rate <= 0 || !convert()) continue;
            const double stamp_s = frame_->pts == AV_NOPTS_VALUE
                                       ? counter_.next_stamp_s()
                                       : static_cast<double>(frame_->pts) * av_q2d(sound_stream_->time_base);
            const std::int64_t frame = counter_.count(stamp_s, frame_->nb_samples, frame_->sample_rate);
            handlers_.on_sound({frame, counter_.epoch(), frame_->sample_rate, frame_->ch_layout.nb_channels, samples_});
        }
    }

    /// To interleaved floats, and nothing else.
    bool convert() {
        const int channels = frame_->ch_layout.nb_channels;
        if (const std::pair from{frame_->format, channels}; std::exchange(converted_from_, from) != from) {
            AVChannelLayout layout{.order = AV_CHANNEL_ORDER_UNSPEC, .nb_channels = channels};
            swr_alloc_set_opts2(&converter_, &layout, AV_SAMPLE_FMT_FLT, frame_->sample_rate, &layout,
                                static_cast<AVSampleFormat>(frame_->format), frame_->sample_rate, 0, nullptr);
            if (converter_ != nullptr && swr_init(converter_) < 0) swr_free(&converter_);
        }
        samples_.resize(static_cast<std::size_t>(frame_->nb_samples) * channels);
        auto* out = reinterpret_cast<std::uint8_t*>(samples_.data());
        return converter_ != nullptr &&
               swr_convert(converter_, &out, frame_->nb_samples,
                           const_cast<const std::uint8_t**>(frame_->extended_data), frame_->nb_samples) > 0;
    }

    void pass_on(const AVPacket& packet) {
        const std::int64_t stamp = packet.pts != AV_NOPTS_VALUE ? packet.pts : packet.dts;
        if (stamp == AV_NOPTS_VALUE) return;
        const double stamp_s = static_cast<double>(stamp) * av_q2d(picture_stream_->time_base);
        if (pictures_ > 0 && std::abs(stamp_s - picture_s_) > longest_picture_jump_s) ++picture_epoch_;
        picture_s_ = stamp_s;
        handlers_.on_picture({.bytes = {packet.data, static_cast<std::size_t>(packet.size)},
                              .key = (packet.flags & AV_PKT_FLAG_KEY) != 0,
                              .device_s = counter_.device_s(stamp_s),
                              .epoch = decoder_ ? counter_.epoch() : picture_epoch_,
                              .sequence = pictures_++});
    }

    const FeedHandlers& handlers_;
    std::stop_token stop_;
    Clock::time_point deadline_ = Clock::time_point::max();
    AVFormatContext* format_ = nullptr;

    const AVStream* sound_stream_ = nullptr;
    Owned<AVCodecContext> decoder_;
    Owned<AVFrame> frame_{av_frame_alloc()};
    SwrContext* converter_ = nullptr;
    std::pair<int, int> converted_from_;
    std::vector<float> samples_;
    FeedCounter counter_{false};

    const AVStream* picture_stream_ = nullptr;
    PacketFormat picture_format_;
    std::uint64_t pictures_ = 0;
    std::uint32_t picture_epoch_ = 0;
    double picture_s_ = 0;
};

}  // namespace

std::string FeedAddress::host() const {
    if (url.empty()) {
        const std::string text = core::read_input(sdp, 1);
        constexpr std::string_view line = "\nc=IN IP4 ";
        const std::size_t found = text.find(line.substr(0, line.size() - 2));
        const std::size_t from = std::min(found, text.size()) + line.size();
        if (from >= text.size() || text.find("\nm=") == std::string::npos) {
            throw core::BadInput(fmt::format("{} is no SDP file: it needs a c= line and an m= line", sdp.string()));
        }
        return text.substr(from, text.find_first_of("/ \r\n", from) - from);
    }
    std::array<char, 256> host{};
    int port = 0;
    av_url_split(nullptr, 0, nullptr, 0, host.data(), host.size(), &port, nullptr, 0, url.c_str());
    if (host[0] == 0 || port < 1 || port > UINT16_MAX) {
        throw core::BadInput(fmt::format("{} needs a host and a port", url.substr(0, url.find('?'))));
    }
    return host.data();
}

std::string receive_feed(const FeedAddress& address, const FeedHandlers& handlers, const std::stop_token& stop) {
    return Reception(handlers, stop).run(address);
}

}  // namespace fieldloom::media
