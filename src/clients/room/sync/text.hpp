#pragma once

#include <string>
#include <string_view>

#include "fieldloom/core/text.hpp"

namespace fieldloom::clients::room {

using core::escape_markup;
using core::lower_case;
using core::printable;

/// Orders "take2" before "take10".
bool natural_less(std::string_view left, std::string_view right);

/// "1:02:03.4", or "2:03.4" under an hour, with a sign if negative.
std::string clock_text(double seconds, int decimals = 1);

}  // namespace fieldloom::clients::room
