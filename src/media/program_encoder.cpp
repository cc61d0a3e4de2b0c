#include "fieldloom/media/program_encoder.hpp"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/opt.h>
#include <libswresample/swresample.h>
}

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <utility>
#include <vector>

#include "fieldloom/core/descriptor.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/output_file.hpp"
#include "fieldloom/core/product.hpp"
#include "fieldloom/media/ffmpeg.hpp"

namespace fieldloom::media {
namespace {

constexpr int program_sound_rate = 48000;
constexpr std::int64_t sound_bits_per_second = 192000;
constexpr const char* x264_preset = "veryfast";
constexpr const char* x264_live_preset = "superfast";
constexpr const char* fragment_flags = "+default_base_moof+frag_keyframe+skip_trailer";
constexpr const char* fragment_microseconds = "250000";
constexpr const char* x264_quality = "20";
constexpr int seconds_between_key_frames = 5;

struct ContainerDeleter {
    void operator()(AVFormatContext* container) const {
        avio_closep(&container->pb);
        avformat_free_context(container);
    }
};

struct ResamplerDeleter {
    void operator()(SwrContext* resampler) const { swr_free(&resampler); }
};

Owned<AVCodecContext> make_encoder(const char* name) {
    const AVCodec* codec = avcodec_find_encoder_by_name(name);
    if (codec == nullptr) throw core::Failure(fmt::format("this build of FFmpeg has no {} encoder", name));
    Owned<AVCodecContext> encoder(avcodec_alloc_context3(codec));
    encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    encoder->log_level_offset = AV_LOG_VERBOSE - AV_LOG_INFO;  // Both encoders print statistics as information.
    return encoder;
}

Owned<AVCodecContext> make_picture_encoder(const ProgramEncoderSetup& setup) {
    Owned<AVCodecContext> encoder = make_encoder("libx264");
    encoder->width = setup.width;
    encoder->height = setup.height;
    encoder->sample_aspect_ratio = {1, 1};
    encoder->framerate = {setup.rate_numerator, setup.rate_denominator};
    encoder->time_base = av_inv_q(encoder->framerate);
    encoder->gop_size = std::max(1, static_cast<int>(seconds_between_key_frames * av_q2d(encoder->framerate)));
    encoder->pix_fmt = setup.layout == PictureLayout::nv12 ? AV_PIX_FMT_NV12 : AV_PIX_FMT_YUV420P;
    encoder->color_range = AVCOL_RANGE_MPEG;
    encoder->colorspace = AVCOL_SPC_BT709;
    encoder->color_primaries = AVCOL_PRI_BT709;
    encoder->color_trc = AVCOL_TRC_BT709;
    // Left to itself, x264 takes half as many threads again as there are cores, which keeps them all busy.
    encoder->thread_count = thread_limit().value_or(0);
    av_opt_set(encoder->priv_data, "preset", setup.live ? x264_live_preset : x264_preset, 0);
    if (setup.live) av_opt_set(encoder->priv_data, "tune", "zerolatency", 0);
    av_opt_set(encoder->priv_data, "crf", x264_quality, 0);
    return encoder;
}

}  // namespace

/// The file, and the way from an encoder into it.
class ProgramEncoder::Muxer {
public:
    explicit Muxer(const ProgramEncoderSetup& setup) : destination_(setup.output), packet_(av_packet_alloc()) {
        av_log_set_level(AV_LOG_QUIET);  // Its messages name no file; ours do.
        if (!setup.live) output_.emplace(destination_);
        // A delayed index has the edit list that hides the sound encoder's delay.
        container_ = make_container(setup.live ? fmt::format("+delay_moov{}", fragment_flags) : "+faststart");
        if (setup.live) {
            check(av_opt_set(container_->priv_data, "frag_duration", fragment_microseconds, 0));
            container_->flush_packets = 1;
        }
    }

    int check(int result) {
        if (result >= 0) return result;
        if (!output_ && container_ && container_->pb != nullptr) {
            // A recording ends with its last whole fragment.
            avio_closep(&container_->pb);
            std::error_code ignored;
            std::filesystem::resize_file(destination_, whole_bytes_, ignored);
            if (whole_bytes_ == 0) std::ofstream(destination_, std::ios::binary) << empty_film_;
        }
        throw core::Failure(fmt::format("cannot write '{}': {}", destination_.string(), error_text(result)));
    }

    AVStream& add_stream(AVCodecContext& encoder) {
        check(avcodec_open2(&encoder, nullptr, nullptr));
        AVStream* stream = avformat_new_stream(container_.get(), nullptr);
        check(avcodec_parameters_from_context(stream->codecpar, &encoder));
        stream->time_base = encoder.time_base;
        stream->avg_frame_rate = encoder.framerate;
        return *stream;
    }

    void begin() {
        if (!output_) {
            // A recording is a film of no frames until its real index, which is longer, is written over that.
            empty_film_ = make_empty_film();
            const core::Descriptor created(open(destination_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
            check(created && write(created.get(), empty_film_.data(), empty_film_.size()) >= 0 ? 0 : AVERROR(errno));
        }
        AVDictionary* options = nullptr;
        av_dict_set(&options, "truncate", "0", 0);
        const int result = avio_open2(&container_->pb, container_->url, AVIO_FLAG_WRITE, nullptr, &options);
        av_dict_free(&options);
        check(result);
        check(avformat_write_header(container_.get(), nullptr));
    }

    /// A null frame drains the encoder.
    void encode(AVCodecContext& encoder, const AVStream& stream, const AVFrame* frame) {
        check(avcodec_send_frame(&encoder, frame));
        for (int result = 0; (result = avcodec_receive_packet(&encoder, packet_.get())) != AVERROR(EAGAIN);) {
            if (result == AVERROR_EOF) return;
            check(result);
            if (encoder.codec_type == AVMEDIA_TYPE_VIDEO) packet_->duration = 1;
            av_packet_rescale_ts(packet_.get(), encoder.time_base, stream.time_base);
            packet_->stream_index = stream.index;
            check(av_interleaved_write_frame(container_.get(), packet_.get()));
            whole_bytes_ = avio_tell(container_->pb);
        }
    }

    void finish() {
        check(av_write_trailer(container_.get()));
        check(avio_closep(&container_->pb));
        if (output_) output_->commit();
    }

private:
    using Container = std::unique_ptr<AVFormatContext, ContainerDeleter>;

    Container make_container(const std::string& flags) {
        // The prefix keeps a colon in the name from being read as a protocol.
        const std::string url = "file:" + (output_ ? output_->partial_path() : destination_).string();
        AVFormatContext* made = nullptr;
        check(avformat_alloc_output_context2(&made, nullptr, "mp4", url.c_str()));
        Container container(made);
        check(av_opt_set(container->priv_data, "movflags", flags.c_str(), 0));
        av_dict_set(&container->metadata, "encoding_tool", core::product_name, 0);
        return container;
    }

    std::string make_empty_film() {
        const Container empty = make_container(fmt::format("+empty_moov{}", fragment_flags));
        for (const AVStream* stream : std::span(container_->streams, container_->nb_streams)) {
            AVStream* copy = avformat_new_stream(empty.get(), nullptr);
            check(avcodec_parameters_copy(copy->codecpar, stream->codecpar));
            copy->time_base = stream->time_base;
        }
        check(avio_open_dyn_buf(&empty->pb));
        const int result = avformat_write_header(empty.get(), nullptr);
        std::uint8_t* bytes = nullptr;
        const int size = avio_close_dyn_buf(std::exchange(empty->pb, nullptr), &bytes);
        std::string film(bytes, bytes + size);
        av_free(bytes);
        check(result);
        return film;
    }

    std::filesystem::path destination_;
    std::optional<core::OutputFile> output_;  ///< Empty for a recording.
    std::string empty_film_;
    std::int64_t whole_bytes_ = 0;
    Container container_;
    Owned<AVPacket> packet_;
};

/// The AAC track. The container's edit list hides the encoder's delay.
class ProgramEncoder::Sound {
public:
    Sound(const ProgramEncoderSetup& setup, Muxer& muxer)
        : setup_(setup), muxer_(muxer), encoder_(make_encoder("aac")), frame_(av_frame_alloc()) {
        av_channel_layout_default(&encoder_->ch_layout, 2);
        encoder_->sample_rate = program_sound_rate;
        encoder_->sample_fmt = AV_SAMPLE_FMT_FLTP;
        encoder_->time_base = {1, program_sound_rate};
        encoder_->bit_rate = sound_bits_per_second;
        // At this bit rate the default search only costs time.
        muxer.check(av_opt_set(encoder_->priv_data, "aac_coder", "fast", 0));
        stream_ = &muxer.add_stream(*encoder_);

        AVChannelLayout source_layout{};
        av_channel_layout_default(&source_layout, setup.sound_channels);
        SwrContext* resampler = nullptr;
        muxer.check(swr_alloc_set_opts2(&resampler, &encoder_->ch_layout, encoder_->sample_fmt, program_sound_rate,
                                        &source_layout, AV_SAMPLE_FMT_FLT, setup.sound_rate, 0, nullptr));
        resampler_.reset(resampler);
        muxer.check(swr_init(resampler));

        frame_->format = encoder_->sample_fmt;
        frame_->nb_samples = encoder_->frame_size;
        muxer.check(av_channel_layout_copy(&frame_->ch_layout, &encoder_->ch_layout));
        muxer.check(av_frame_get_buffer(frame_.get(), 0));
        source_.resize(std::size_t{1024} * setup.sound_channels);
    }

    /// Encodes the whole AAC frames that end by `end`, counted at the program's rate.
    void advance_to(std::int64_t end) {
        while (written_ + encoder_->frame_size <= end) encode(encoder_->frame_size);
    }

    void finish_at(std::int64_t end) {
        if (written_ < end) encode(static_cast<int>(end - written_));
        muxer_.encode(*encoder_, *stream_, nullptr);
    }

private:
    void encode(int frames) {
        muxer_.check(av_frame_make_writable(frame_.get()));
        // The resampler keeps what it cannot yet give out, so it is asked with no new sound first.
        int fresh = 0;
        for (int filled = 0; filled < frames;) {
            const auto* source = reinterpret_cast<const std::uint8_t*>(source_.data());
            const std::size_t offset = filled * sizeof(float);
            std::array planes{frame_->data[0] + offset, frame_->data[1] + offset};
            filled += muxer_.check(swr_convert(resampler_.get(), planes.data(), frames - filled, &source, fresh));
            if (filled < frames) fresh = read_source();
        }
        frame_->nb_samples = frames;
        frame_->pts = written_;
        muxer_.encode(*encoder_, *stream_, frame_.get());
        written_ += frames;
    }

    int read_source() {
        const int frames = static_cast<int>(source_.size()) / setup_.sound_channels;
        setup_.read_sound(read_, source_);
        read_ += frames;
        return frames;
    }

    const ProgramEncoderSetup& setup_;
    Muxer& muxer_;
    Owned<AVCodecContext> encoder_;
    Owned<AVFrame> frame_;
    const AVStream* stream_ = nullptr;
    std::unique_ptr<SwrContext, ResamplerDeleter> resampler_;
    std::vector<float> source_;
    std::int64_t read_ = 0;
    std::int64_t written_ = 0;
};

struct ProgramEncoder::State {
    explicit State(ProgramEncoderSetup given) : setup(std::move(given)) {
        if (setup.read_sound) sound.emplace(setup, muxer);
    }

    std::int64_t sound_end() const { return av_rescale_q(pictures, encoder->time_base, {1, program_sound_rate}); }

    ProgramEncoderSetup setup;
    Muxer muxer{setup};
    Owned<AVCodecContext> encoder = make_picture_encoder(setup);
    const AVStream& stream = muxer.add_stream(*encoder);
    std::optional<Sound> sound;
    Owned<AVFrame> frame{av_frame_alloc()};
    std::int64_t pictures = 0;
};

ProgramEncoder::ProgramEncoder(ProgramEncoderSetup setup) : state_(std::make_unique<State>(std::move(setup))) {
    AVFrame& frame = *state_->frame;
    frame.format = state_->encoder->pix_fmt;
    frame.width = state_->encoder->width;
    frame.height = state_->encoder->height;
    // FFmpeg copies a frame that has no buffer, and x264 takes a copy of its own before it returns.
    frame.buf[0] = av_buffer_alloc(1);
    state_->muxer.begin();
}

ProgramEncoder::~ProgramEncoder() = default;

void ProgramEncoder::add_picture(const PicturePlanes& planes) {
    State& state = *state_;
    AVFrame& frame = *state.frame;
    for (std::size_t plane = 0; plane < planes.data.size(); ++plane) {
        frame.data[plane] = const_cast<std::uint8_t*>(planes.data[plane]);
        frame.linesize[plane] = planes.stride[plane];
    }
    frame.pts = state.pictures++;
    state.muxer.encode(*state.encoder, state.stream, &frame);
    if (state.sound) state.sound->advance_to(state.sound_end());
}

void ProgramEncoder::hold_picture() {
    ++state_->pictures;
    if (state_->sound) state_->sound->advance_to(state_->sound_end());
}

void ProgramEncoder::finish() {
    State& state = *state_;
    state.muxer.encode(*state.encoder, state.stream, nullptr);
    if (state.sound) state.sound->finish_at(state.sound_end());
    state.muxer.finish();
}

}  // namespace fieldloom::media
