#pragma once

#include <optional>
#include <string_view>

#include "fieldloom/media/timecode.hpp"

// Values as users type them after an option. What is wrong is thrown as BadInput.
namespace fieldloom::clients::room {

std::optional<double> parse_number(std::string_view text);
/// Seconds, M:SS or H:MM:SS, with a sign.
double parse_time(std::string_view option, std::string_view text);
/// Such as 25, 29.97 or 30000/1001.
media::FrameRate parse_rate(std::string_view text);

}  // namespace fieldloom::clients::room
