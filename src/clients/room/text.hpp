#pragma once

#include <string>
#include <string_view>

namespace fieldloom::clients::room {

/// ASCII letters only; everything else stays.
std::string lower_case(std::string_view text);

/// Orders "take2" before "take10".
bool natural_less(std::string_view left, std::string_view right);

/// Valid UTF-8 on one line: control characters and stray bytes become U+FFFD.
std::string printable(std::string_view text);

/// Text that stays text in HTML and XML, between tags or in a quoted attribute.
std::string escape_markup(std::string_view text);

/// "1:02:03.4", or "2:03.4" under an hour, with a sign if negative.
std::string clock_text(double seconds, int decimals = 1);

}  // namespace fieldloom::clients::room
