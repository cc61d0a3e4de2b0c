#include "fieldloom/media/sound_decoder.hpp"

extern "C" {
#include <libavutil/frame.h>
#include <libswresample/swresample.h>
}

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "fieldloom/core/error.hpp"
#include "fieldloom/media/frame_reader.hpp"

namespace fieldloom::media {
namespace {

constexpr double stamp_tolerance_s = 0.005;    // Above the rounding of timestamps, far below a video frame.
constexpr double duration_tolerance_s = 0.25;  // Above any codec's padding.
constexpr double furthest_stream_start_s = 3600;
constexpr float highest_sample = 1e10F;  // Above floats saved at the scale of 32-bit integers.

/// Returns how many samples it replaced.
std::int64_t silence_non_numbers(std::span<float> samples) {
    int replaced = 0;
    for (float& sample : samples) {
        const bool is_number = std::abs(sample) <= highest_sample;
        replaced += is_number ? 0 : 1;
        sample = is_number ? sample : 0.0F;
    }
    return replaced;
}

}  // namespace

/// One stream, with a demuxer of its own, so that badly interleaved streams need no buffer.
class SoundDecoder::Stream {
public:
    Stream(const std::filesystem::path& path, const SoundInfo& sound, const SoundInfo::Stream& stream)
        : path_(path), file_(path), reader_(file_, stream.index), channels_(stream.channels), rate_(sound.sample_rate) {
        stamps_.push_back({0, stream.start_s});
        const double late_s = stream.start_s - sound.start_s();
        if (std::abs(late_s) < furthest_stream_start_s) frames_late_ = std::llround(late_s * rate_);
    }
    ~Stream() { swr_free(&converter_); }
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;

    std::size_t read(std::span<float> interleaved) {
        const std::int64_t wanted = std::ssize(interleaved) / channels_;
        while (frames_late_ < 0 && wanted > 0) {
            const auto skipped = decode(interleaved.first(std::min(wanted, -frames_late_) * channels_));
            frames_late_ = skipped > 0 ? frames_late_ + skipped : 0;
        }
        const std::int64_t silent = std::clamp<std::int64_t>(frames_late_, 0, wanted);
        std::ranges::fill(interleaved.first(silent * channels_), 0.0F);
        frames_late_ -= silent;
        return silent + decode(interleaved.subspan(silent * channels_));
    }

    const std::vector<Stamp>& stamps() const { return stamps_; }
    const FrameReader& reader() const { return reader_; }
    bool cut_short() const { return reader_.broke_off() || (file_.wav_header() && file_.wav_header()->truncated); }
    std::int64_t non_numbers() const { return non_numbers_; }

private:
    using Format = std::tuple<AVSampleFormat, int, int>;

    Format frame_format() const {
        return {static_cast<AVSampleFormat>(frame_->format), frame_->sample_rate, frame_->ch_layout.nb_channels};
    }

    std::int64_t decode(std::span<float> interleaved) {
        std::span<float> rest = interleaved;
        while (std::ssize(rest) >= channels_) {
            if (!ended_ && (frame_ == nullptr || frame_used_ == frame_->nb_samples)) next_frame();
            int got = 0;
            if (frame_ != nullptr && frame_format() == format_) {
                got = convert_frame(rest);
            } else if (got = converter_ != nullptr ? convert(rest, nullptr, 0) : 0; got == 0) {
                // The converter has given all that it held of the old format.
                if (ended_) break;
                start_converter();
            }
            rest = rest.subspan(static_cast<std::size_t>(got) * channels_);
        }
        return (std::ssize(interleaved) - std::ssize(rest)) / channels_;
    }

    void next_frame() {
        frame_ = reader_.next();
        frame_used_ = 0;
        ended_ = frame_ == nullptr;
        if (ended_) return;
        const double expected_s = stamps_.back().container_s + (decoded_s_ - stamps_.back().source_s);
        const double container_s = reader_.container_s().value_or(expected_s);
        if (std::abs(container_s - expected_s) > stamp_tolerance_s) stamps_.push_back({decoded_s_, container_s});
        decoded_s_ += static_cast<double>(frame_->nb_samples) / frame_->sample_rate;
    }

    void start_converter() {
        format_ = frame_format();
        const auto [sample_format, rate, channels] = format_;
        AVChannelLayout from{};
        AVChannelLayout to{};
        av_channel_layout_default(&from, channels);
        av_channel_layout_default(&to, channels_);
        swr_free(&converter_);
        swr_alloc_set_opts2(&converter_, &to, AV_SAMPLE_FMT_FLT, rate_, &from, sample_format, rate, 0, nullptr);
        if (channels > std::ssize(planes_) || converter_ == nullptr || swr_init(converter_) < 0) {
            throw core::BadInput(fmt::format("{}: its sound changes to {} channels at {} Hz, which cannot be converted",
                                             path_.string(), channels, rate));
        }
    }

    /// Feeds no more than fits, so the converter writes straight into `out` and keeps no copy.
    int convert_frame(std::span<float> out) {
        const auto [sample_format, rate, channels] = format_;
        const std::int64_t fits = std::max<std::int64_t>(1, std::ssize(out) / channels_ * rate / rate_);
        const int count = static_cast<int>(std::min<std::int64_t>(fits, frame_->nb_samples - frame_used_));
        const bool planar = av_sample_fmt_is_planar(sample_format) != 0;
        const std::ptrdiff_t frame_bytes = av_get_bytes_per_sample(sample_format) * (planar ? 1 : channels);
        for (int plane = 0; plane < (planar ? channels : 1); ++plane) {
            planes_[plane] = frame_->extended_data[plane] + frame_used_ * frame_bytes;
        }
        frame_used_ += count;
        return convert(out, planes_.data(), count);
    }

    int convert(std::span<float> out, const std::uint8_t** in, int count) {
        std::array<std::uint8_t*, most_planes> bytes{reinterpret_cast<std::uint8_t*>(out.data())};
        const int got = swr_convert(converter_, bytes.data(), static_cast<int>(out.size() / channels_), in, count);
        if (got < 0) throw core::Failure(fmt::format("{}: {}", path_.string(), error_text(got)));
        const AVSampleFormat packed = av_get_packed_sample_fmt(std::get<AVSampleFormat>(format_));
        if (packed == AV_SAMPLE_FMT_FLT || packed == AV_SAMPLE_FMT_DBL) {
            non_numbers_ += silence_non_numbers(out.first(static_cast<std::size_t>(got) * channels_));
        }
        return got;
    }

    static constexpr std::size_t most_planes = 64;

    std::filesystem::path path_;
    InputFile file_;
    FrameReader reader_;
    int channels_;
    int rate_;
    std::int64_t frames_late_ = 0;  ///< How long after the file's first stream this one starts; negative if before.
    const AVFrame* frame_ = nullptr;
    int frame_used_ = 0;
    bool ended_ = false;
    Format format_{AV_SAMPLE_FMT_NONE, 0, 0};
    SwrContext* converter_ = nullptr;
    std::array<const std::uint8_t*, most_planes> planes_{};
    double decoded_s_ = 0;
    std::vector<Stamp> stamps_;
    std::int64_t non_numbers_ = 0;
};

SoundDecoder::SoundDecoder(const std::filesystem::path& path, const SoundInfo& sound) : sound_(sound) {
    for (const SoundInfo::Stream& info : sound.streams) {
        Stream* stream = streams_.emplace_back(std::make_unique<Stream>(path, sound, info)).get();
        channels_.add(info.channels, [stream](std::span<float> interleaved) { return stream->read(interleaved); });
    }
}

SoundDecoder::~SoundDecoder() = default;

std::size_t SoundDecoder::read(std::span<float> interleaved) {
    const std::size_t got = channels_.read(interleaved);
    frames_ += static_cast<std::int64_t>(got);
    return got;
}

const std::vector<Stamp>& SoundDecoder::stamps() const {
    return streams_.front()->stamps();
}

std::vector<std::string> SoundDecoder::warnings() const {
    const double decoded_s = static_cast<double>(frames_) / sound_.sample_rate;
    const double skipped_s = stamps().back().container_s - stamps().back().source_s - sound_.start_s();
    bool truncated = sound_.duration_is_exact && decoded_s + skipped_s < sound_.duration_s - duration_tolerance_s;
    int damaged = 0;
    std::int64_t non_numbers = 0;
    for (const auto& stream : streams_) {
        truncated = truncated || stream->cut_short();
        damaged += stream->reader().damaged_packets();
        non_numbers += stream->non_numbers();
    }
    std::vector<std::string> found;
    if (truncated) {
        found.push_back(fmt::format("the file is truncated; the {:.1f} s that decode are used", decoded_s));
    } else if (damaged > 0) {
        found.push_back(fmt::format("the file is damaged or truncated; packets that did not decode: {}", damaged));
    }
    if (non_numbers > 0) found.push_back(fmt::format("samples that were not numbers are now silent: {}", non_numbers));
    return found;
}

}  // namespace fieldloom::media
