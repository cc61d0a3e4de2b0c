#pragma once

#include <string>

namespace fieldloom::net {

/// Lines of block characters, black on white whatever the terminal's own colours.
std::string qr_code_for_terminal(const std::string& text);

std::string qr_code_svg(const std::string& text);

}  // namespace fieldloom::net
