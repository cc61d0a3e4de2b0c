#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace fieldloom::media {

/// Frames a second, exactly: 30000/1001 for "29.97".
struct FrameRate {
    int numerator = 30;
    int denominator = 1;

    double hz() const { return static_cast<double>(numerator) / denominator; }
    /// The whole number of frames that timecode counts to: 30 for 29.97.
    int timebase() const;
    /// The broadcast rate within 0.03% of `hz`, or else `hz` to three decimals.
    static FrameRate nearest(double hz);

    bool operator==(const FrameRate&) const = default;
};

/// SMPTE timecode, as a count of frames since 00:00:00:00.
struct Timecode {
    std::int64_t frame = 0;
    FrameRate rate;
    bool drop_frame = false;

    /// Reads "HH:MM:SS:FF", with ';' before the frames for drop-frame.
    static std::optional<Timecode> parse(std::string_view text, FrameRate rate);
    std::string text() const;
    /// Real seconds since 00:00:00:00, which at 23.976 is 0.1% more than the label says.
    double seconds() const { return static_cast<double>(frame) / rate.hz(); }
};

}  // namespace fieldloom::media
