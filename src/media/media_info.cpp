#include "fieldloom/media/media_info.hpp"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>
#include <libavutil/parseutils.h>
}

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numbers>
#include <span>

#include "fieldloom/core/error.hpp"
#include "fieldloom/media/frame_reader.hpp"
#include "fieldloom/media/input_file.hpp"

namespace fieldloom::media {
namespace {

constexpr int lowest_rate = 4'000;
constexpr int highest_rate = 768'000;
constexpr int most_channels = 64;

std::span<AVStream*> streams_of(const AVFormatContext& format) {
    return {format.streams, format.nb_streams};
}

std::string tag(const AVDictionary* tags, const char* key) {
    const AVDictionaryEntry* entry = av_dict_get(tags, key, nullptr, 0);
    return entry != nullptr ? entry->value : "";
}

double start_s(const AVStream& stream) {
    return stream.start_time == AV_NOPTS_VALUE ? 0 : static_cast<double>(stream.start_time) * av_q2d(stream.time_base);
}

/// The stream's own length, where the header has one.
std::optional<double> stated_duration_s(const AVStream& stream) {
    if (stream.duration > 0) return static_cast<double>(stream.duration) * av_q2d(stream.time_base);
    std::int64_t end_us = 0;  // Matroska keeps each stream's end in a tag.
    if (av_parse_time(&end_us, tag(stream.metadata, "DURATION").c_str(), 1) < 0) return std::nullopt;
    return static_cast<double>(end_us) * 1e-6 - start_s(stream);
}

double duration_s(const AVFormatContext& format, const AVStream& stream) {
    return stated_duration_s(stream).value_or(format.duration > 0 ? static_cast<double>(format.duration) * 1e-6 : 0);
}

/// Headers can be wrong about sound (HE-AAC doubles its rate), so this goes by the first frame decoded.
std::optional<SoundInfo::Stream> probe_stream(const InputFile& file, int index) {
    FrameReader reader(file, index);
    const AVFrame* frame = reader.next();
    if (frame == nullptr) return std::nullopt;
    const SoundInfo::Stream stream{index, frame->ch_layout.nb_channels, frame->sample_rate,
                                   reader.container_s().value_or(0)};
    // Any bytes hold a few runs that pass for MP3, among many more that do not.
    constexpr int frames_tried = 8;
    int frames = 1;
    while (frames < frames_tried && reader.next() != nullptr) ++frames;
    return reader.damaged_packets() > frames ? std::nullopt : std::optional(stream);
}

std::optional<SoundInfo> probe_sound(const std::filesystem::path& path, const InputFile& file,
                                     std::vector<std::string>& warnings) {
    const AVFormatContext& format = file.format();
    SoundInfo sound;
    for (unsigned index = 0, count = format.nb_streams; index < count; ++index) {
        const AVStream& stream = *format.streams[index];
        if (stream.codecpar->codec_type != AVMEDIA_TYPE_AUDIO) continue;
        // Reading one stream passes over the start of the others.
        const auto found = count == 1 ? probe_stream(file, 0) : probe_stream(InputFile(path), stream.index);
        const char* codec = avcodec_get_name(stream.codecpar->codec_id);
        if (!found) {
            warnings.push_back(fmt::format("sound stream {} ({}) does not decode and is left out", index, codec));
            continue;
        }
        if (sound.streams.empty()) {
            sound.codec = codec;
            sound.duration_s = duration_s(format, stream);
            sound.duration_is_exact =
                stated_duration_s(stream) && format.duration_estimation_method == AVFMT_DURATION_FROM_STREAM;
        }
        sound.streams.push_back(*found);
        sound.sample_rate = std::max(sound.sample_rate, found->sample_rate);
        sound.channels += found->channels;
        sound.channel_names.resize(sound.channels, tag(stream.metadata, "title"));
    }
    if (sound.streams.empty()) return std::nullopt;
    if (sound.sample_rate < lowest_rate || sound.sample_rate > highest_rate || sound.channels > most_channels) {
        throw core::BadInput(fmt::format("{}: {} channels at {} Hz; the limits are {} channels and {} to {} Hz",
                                         path.string(), sound.channels, sound.sample_rate, most_channels, lowest_rate,
                                         highest_rate));
    }
    // A lone stream's title names the recording, not a track.
    if (sound.streams.size() == 1) sound.channel_names.clear();
    if (const WavHeader* wav = file.wav_header()) sound.channel_names = wav->track_names;
    sound.channel_names.resize(sound.channels);
    return sound;
}

bool is_moving_picture(const AVFormatContext& format, const AVStream& stream) {
    // FFmpeg shows text files and still images as video too.
    const std::string_view kind = format.iformat->name;
    const bool is_still = kind.ends_with("_pipe") || av_match_name(kind.data(), "image2,tty,bin,xbin,adf,idf,gif,ico");
    return stream.codecpar->codec_type == AVMEDIA_TYPE_VIDEO && stream.codecpar->width > 0 && !is_still &&
           (stream.disposition & (AV_DISPOSITION_ATTACHED_PIC | AV_DISPOSITION_TIMED_THUMBNAILS)) == 0 &&
           stream.nb_frames != 1;
}

FrameRate nominal_rate(AVFormatContext& format, AVStream& stream) {
    const double guess = av_q2d(av_guess_frame_rate(&format, &stream, nullptr));
    const double mean = stream.avg_frame_rate.num > 0 ? av_q2d(stream.avg_frame_rate) : guess;
    if (!(mean > 0 && mean < 500)) return {};
    if (guess > 0.9 * mean && guess < 1.5 * mean) return FrameRate::nearest(guess);
    // The guess is the finest grid that the timestamps fall on: fields, or a multiple when frames come unevenly.
    const FrameRate rate = FrameRate::nearest(mean);
    return rate.denominator == 1001 ? rate : FrameRate{rate.timebase(), 1};
}

void find_orientation(const AVStream& stream, VideoInfo& video) {
#if LIBAVFORMAT_VERSION_MAJOR >= 61
    const AVPacketSideData* side = av_packet_side_data_get(
        stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
    const std::uint8_t* matrix = side != nullptr ? side->data : nullptr;
#else
    const std::uint8_t* matrix = av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr);
#endif
    if (matrix == nullptr) return;
    // Its first row is where the picture's X axis goes, and its second where the Y axis goes.
    const auto at = [&](int index) {
        return static_cast<double>(reinterpret_cast<const std::int32_t*>(matrix)[index]);
    };
    video.mirrored = at(0) * at(4) < at(1) * at(3);
    const double clockwise = video.mirrored ? std::atan2(-at(1), -at(0)) : std::atan2(at(1), at(0));
    video.rotation_degrees = static_cast<int>((std::lround(2 * clockwise / std::numbers::pi) + 4) % 4) * 90;
}

std::optional<Timecode> find_timecode(const AVFormatContext& format, FrameRate picture_rate) {
    // A timecode track may count at half the picture's rate, so its own rate comes first.
    for (const AVStream* stream : streams_of(format)) {
        if (stream->codecpar->codec_type != AVMEDIA_TYPE_DATA || stream->avg_frame_rate.num <= 0) continue;
        const FrameRate own = FrameRate::nearest(av_q2d(stream->avg_frame_rate));
        const bool is_half = own.timebase() * 2 == picture_rate.timebase();
        const auto timecode = Timecode::parse(tag(stream->metadata, "timecode"), is_half ? own : picture_rate);
        if (timecode) return Timecode{timecode->frame * (is_half ? 2 : 1), picture_rate, timecode->drop_frame};
    }
    for (const AVStream* stream : streams_of(format)) {
        if (auto timecode = Timecode::parse(tag(stream->metadata, "timecode"), picture_rate)) return timecode;
    }
    return Timecode::parse(tag(format.metadata, "timecode"), picture_rate);
}

/// Reads through a file that does not state its length, as a browser's does not.
double measure_end_s(const InputFile& file, const AVStream& stream, double frame_s) {
    file.keep_only(stream.index);
    const Owned<AVPacket> packet(av_packet_alloc());
    std::int64_t last = 0;
    for (; av_read_frame(&file.format(), packet.get()) >= 0; av_packet_unref(packet.get())) {
        if (packet->stream_index == stream.index) last = std::max(last, packet->pts);
    }
    return static_cast<double>(last) * av_q2d(stream.time_base) + frame_s;
}

std::optional<VideoInfo> probe_video(const InputFile& file) {
    AVFormatContext& format = file.format();
    AVStream* largest = nullptr;
    for (AVStream* stream : streams_of(format)) {
        if (!is_moving_picture(format, *stream)) continue;
        if (largest == nullptr || stream->codecpar->width > largest->codecpar->width) largest = stream;
    }
    if (largest == nullptr) return std::nullopt;
    const AVRational aspect = av_guess_sample_aspect_ratio(&format, largest, nullptr);
    VideoInfo video{.stream = largest->index,
                    .width = largest->codecpar->width,
                    .height = largest->codecpar->height,
                    .pixel_aspect = aspect.num > 0 ? av_q2d(aspect) : 1,
                    .rate = nominal_rate(format, *largest),
                    .codec = avcodec_get_name(largest->codecpar->codec_id),
                    .start_s = start_s(*largest),
                    .duration_s = duration_s(format, *largest)};
    find_orientation(*largest, video);
    video.timecode = find_timecode(format, video.rate);
    if (video.duration_s <= 0) video.duration_s = measure_end_s(file, *largest, 1 / video.rate.hz()) - video.start_s;
    return video.duration_s > 0 ? std::optional(video) : std::nullopt;
}

std::optional<double> creation_time_s(const AVFormatContext& format) {
    std::string text = tag(format.metadata, "creation_time");
    if (const std::string date = tag(format.metadata, "date"); date.size() == 10 && text.size() == 8) {
        // Broadcast WAV keeps date and time apart, and allows any separator.
        text = date + 'T' + text + 'Z';
        text[4] = text[7] = '-';
        text[13] = text[16] = ':';
    }
    std::int64_t microseconds = 0;
    if (text.size() < 19 || av_parse_time(&microseconds, text.c_str(), 0) < 0) return std::nullopt;
    return static_cast<double>(microseconds) * 1e-6;
}

std::optional<std::uint64_t> time_reference(const AVFormatContext& format) {
    const std::string text = tag(format.metadata, "time_reference");
    std::uint64_t samples = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), samples).ec != std::errc{}) return std::nullopt;
    return samples;
}

std::string maker(const AVFormatContext& format) {
    for (const char* key :
         {"com.apple.quicktime.model", "com.android.model", "model", "product_name", "encoded_by", "encoder"}) {
        if (std::string value = tag(format.metadata, key); !value.empty()) return value;
    }
    return {};
}

}  // namespace

int VideoInfo::display_width() const {
    return rotation_degrees % 180 == 0 ? static_cast<int>(std::lround(width * pixel_aspect)) : height;
}

int VideoInfo::display_height() const {
    return rotation_degrees % 180 == 0 ? height : static_cast<int>(std::lround(width * pixel_aspect));
}

MediaInfo probe(const std::filesystem::path& path) {
    const InputFile file(path);
    MediaInfo info{.time_reference = time_reference(file.format()),
                   .created_s = creation_time_s(file.format()),
                   .maker = maker(file.format())};
    info.sound = probe_sound(path, file, info.warnings);
    info.video = probe_video(file);
    if (!info.sound && !info.video) {
        throw core::BadInput(fmt::format("{}: it holds no sound and no moving picture", path.string()));
    }
    if (const WavHeader* wav = file.wav_header(); wav != nullptr && wav->repair) {
        info.warnings.emplace_back("its header was never finished; the sound is read to the end of the file");
    }
    return info;
}

}  // namespace fieldloom::media
