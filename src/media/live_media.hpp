#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

// What feeds and cameras deliver. The spans last until the next delivery.
namespace fieldloom::media {

struct LiveSound {
    std::int64_t frame = 0;   ///< The sender's count at the first. Lost frames are counted.
    std::uint32_t epoch = 0;  ///< Rises when that count starts anew.
    int sample_rate = 0;
    int channels = 0;
    std::span<const float> interleaved;
};

struct PacketFormat {
    std::string codec;  ///< FFmpeg's name, as is the next.
    std::string pixel_format;
    int width = 0;  ///< 0 if only decoding can tell.
    int height = 0;
    std::vector<std::uint8_t> extradata;
};

/// Still compressed, if it came so.
struct LivePicture {
    std::span<const std::uint8_t> bytes;
    bool key = true;
    double device_s = 0;  ///< On the clock of the sound that comes with it, if any: its frame over its rate.
    std::uint32_t epoch = 0;
    std::uint64_t sequence = 0;
    std::optional<double> captured_s;  ///< The driver's timestamp, on CLOCK_MONOTONIC.
};

}  // namespace fieldloom::media
