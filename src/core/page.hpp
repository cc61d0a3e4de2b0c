#pragma once

#include <string>
#include <string_view>

namespace fieldloom::core {

/// A report as one HTML file, in the style that all reports share and then its own. It runs no script and fetches
/// nothing; pictures are `data:` addresses. All three arguments are markup already.
std::string report_page(std::string_view title, std::string_view own_style, std::string_view body);

}  // namespace fieldloom::core
