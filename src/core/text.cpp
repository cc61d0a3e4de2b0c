#include "fieldloom/core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace fieldloom::core {
namespace {

/// The length in bytes of the character that starts `text`, or 0 if it is malformed or a control.
std::size_t printable_length(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text.front());
    if (lead < 0x80) return lead >= 0x20 && lead != 0x7F ? 1 : 0;
    const std::size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
    if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
    char32_t code = lead & (0x7FU >> length);
    for (const char byte : text.substr(1, length - 1)) {
        if ((byte & 0xC0) != 0x80) return 0;
        code = code << 6U | (byte & 0x3F);
    }
    constexpr std::array<char32_t, 5> lowest{0, 0, 0xA0, 0x800, 0x10000};
    const bool forbidden_in_xml = (code >= 0xD800 && code <= 0xDFFF) || code == 0xFFFE || code == 0xFFFF;
    return code >= lowest[length] && code <= 0x10FFFF && !forbidden_in_xml ? length : 0;
}

}  // namespace

std::string printable(std::string_view text) {
    std::string clean;
    while (!text.empty()) {
        const std::size_t length = printable_length(text);
        clean += length > 0 ? text.substr(0, length) : "\uFFFD";
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return clean;
}

std::string escape_markup(std::string_view text) {
    std::string escaped;
    for (const char letter : printable(text)) {
        if (std::string_view("<>&\"'").find(letter) == std::string_view::npos) {
            escaped += letter;
        } else {
            escaped += fmt::format("&#{};", static_cast<int>(letter));
        }
    }
    return escaped;
}

}  // namespace fieldloom::core
