#pragma once

#include <string>
#include <string_view>

namespace fieldloom::core {

/// Valid UTF-8 on one line: control characters and stray bytes become U+FFFD.
std::string printable(std::string_view text);

/// Text that stays text in HTML and XML, between tags or in a quoted attribute.
std::string escape_markup(std::string_view text);

}  // namespace fieldloom::core
