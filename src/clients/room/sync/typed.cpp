#include "fieldloom/clients/room/sync/typed.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "fieldloom/core/error.hpp"

namespace fieldloom::clients::room {
namespace {

constexpr double highest_frame_rate = 240;

}  // namespace

std::optional<double> parse_number(std::string_view text) {
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
    return value;
}

double parse_time(std::string_view option, std::string_view text) {
    std::string_view rest = text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
    double seconds = 0;
    for (int field = 0;; ++field) {
        const std::size_t colon = rest.find(':');
        const auto value = parse_number(rest.substr(0, colon));
        if (!value || *value < 0 || field > 2) {
            throw core::BadInput(fmt::format("{}: '{}' is not a time; give seconds, M:SS or H:MM:SS", option, text));
        }
        seconds = seconds * 60 + *value;
        if (colon == std::string_view::npos) return text.starts_with('-') ? -seconds : seconds;
        rest.remove_prefix(colon + 1);
    }
}

media::FrameRate parse_rate(std::string_view text) {
    const std::size_t slash = text.find('/');
    const double divisor = slash == std::string_view::npos ? 1 : parse_number(text.substr(slash + 1)).value_or(0);
    const double hz = divisor > 0 ? parse_number(text.substr(0, slash)).value_or(0) / divisor : 0;
    if (hz < 1 || hz > highest_frame_rate) {
        throw core::BadInput(fmt::format("--fps: '{}' is not a rate from 1 to {}, such as 25, 29.97 or 30000/1001",
                                         text, highest_frame_rate));
    }
    return media::FrameRate::nearest(hz);
}

}  // namespace fieldloom::clients::room
