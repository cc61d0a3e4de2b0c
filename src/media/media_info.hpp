#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "fieldloom/media/timecode.hpp"

namespace fieldloom::media {

// "Container time" is a stream's timestamp in seconds, as the demuxer gives it. It need not start at zero.

/// All of a file's decodable sound streams, side by side as one set of channels.
struct SoundInfo {
    struct Stream {
        int index = 0;
        int channels = 0;
        int sample_rate = 0;
        double start_s = 0;  ///< Container time of its first decoded sample.
    };
    std::vector<Stream> streams;
    int sample_rate = 0;  ///< The highest among the streams.
    int channels = 0;     ///< The sum over the streams.
    std::string codec;
    double duration_s = 0;           ///< What the header claims, or an estimate from the bit rate; 0 if unknown.
    bool duration_is_exact = false;  ///< The header states it, so less sound means a truncated file.
    std::vector<std::string> channel_names;  ///< One for each channel, empty unless the recorder named it.

    /// Container time of source second 0.
    double start_s() const { return streams.front().start_s; }
};

/// The file's moving picture. Cover art and thumbnails are not one.
struct VideoInfo {
    int stream = 0;
    int width = 0;  ///< As stored, before rotation.
    int height = 0;
    double pixel_aspect = 1;
    int rotation_degrees = 0;  ///< Turn the stored picture clockwise by this to show it: 0, 90, 180 or 270.
    bool mirrored = false;     ///< Swap its left and right before that.
    FrameRate rate;            ///< The nominal rate, also where frames come unevenly.
    std::string codec;
    double start_s = 0;  ///< Container time of the first frame.
    double duration_s = 0;
    std::optional<Timecode> timecode;  ///< Of the first frame.

    /// As shown: in square pixels, after rotation.
    int display_width() const;
    int display_height() const;
};

struct MediaInfo {
    std::optional<SoundInfo> sound;
    std::optional<VideoInfo> video;
    std::optional<std::uint64_t> time_reference;  ///< Broadcast WAV time, in samples since midnight.
    std::optional<double> created_s;              ///< When the device says it began, in seconds since 1970.
    std::string maker;                            ///< Make, model or originator, as far as the file tells.
    std::vector<std::string> warnings;            ///< Faults that do not stop it being used.
};

/// Reads a file's headers and first sound. Throws BadInput, naming the file, unless it holds sound or a moving picture.
MediaInfo probe(const std::filesystem::path& path);

}  // namespace fieldloom::media
