#include "fieldloom/media/timecode.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>

namespace fieldloom::media {
namespace {

/// Drop-frame timecode skips this many labels at the start of every minute but each tenth.
int labels_dropped(const Timecode& timecode) {
    return timecode.drop_frame ? timecode.rate.timebase() / 15 : 0;
}

}  // namespace

int FrameRate::timebase() const {
    return std::max(1, static_cast<int>(std::lround(hz())));
}

FrameRate FrameRate::nearest(double hz) {
    constexpr double tolerance = 3e-4;  // Under half of the 0.1% between 30 and 29.97.
    const int whole = static_cast<int>(std::lround(hz));
    for (const FrameRate rate : {FrameRate{whole, 1}, FrameRate{whole * 1000, 1001}}) {
        if (std::abs(rate.hz() - hz) <= tolerance * hz) return rate;
    }
    const int thousandths = std::max(1, static_cast<int>(std::lround(hz * 1000)));
    const int divisor = std::gcd(thousandths, 1000);
    return {thousandths / divisor, 1000 / divisor};
}

std::optional<Timecode> Timecode::parse(std::string_view text, FrameRate rate) {
    std::array<std::uint16_t, 4> fields{};
    const char* at = text.data();
    const char* const end = at + text.size();
    char separator = ':';
    for (std::uint16_t& field : fields) {
        const auto [next, error] = std::from_chars(at, end, field);
        if (error != std::errc{}) return std::nullopt;
        if (next != end) separator = *next;
        at = std::min(next + 1, end);
    }
    const auto [hours, minutes, seconds, frames] = fields;
    Timecode timecode{.rate = rate, .drop_frame = separator != ':' && rate.timebase() % 30 == 0};
    const std::int64_t all_minutes = hours * 60 + minutes;
    timecode.frame = (all_minutes * 60 + seconds) * rate.timebase() + frames -
                     labels_dropped(timecode) * (all_minutes - all_minutes / 10);
    return timecode;
}

std::string Timecode::text() const {
    const std::int64_t base = rate.timebase();
    const std::int64_t dropped = labels_dropped(*this);
    const std::int64_t ten_minutes = 600 * base - 9 * dropped;
    const std::int64_t short_minutes = std::max<std::int64_t>(frame % ten_minutes - dropped, 0) / (60 * base - dropped);
    const std::int64_t label = frame + dropped * (9 * (frame / ten_minutes) + short_minutes);
    const std::int64_t second = label / base;
    return fmt::format("{:02}:{:02}:{:02}{}{:02}", second / 3600 % 24, second / 60 % 60, second % 60,
                       drop_frame ? ';' : ':', label % base);
}

}  // namespace fieldloom::media
