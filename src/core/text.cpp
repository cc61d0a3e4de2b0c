// Clients link this file, so it does without fmt.
#include "fieldloom/core/text.hpp"

#include <algorithm>
#include <locale>

namespace fieldloom::core {
namespace {

struct Character {
    char32_t code = 0;
    std::size_t bytes = 0;  ///< None if they are not UTF-8.
};

Character first_character(std::string_view text) {
    static const auto& utf8 = std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
    const auto* first = reinterpret_cast<const char8_t*>(text.data());
    const char8_t* next = first;
    char32_t code = 0;
    char32_t* written = nullptr;
    std::mbstate_t state{};
    utf8.in(state, first, first + text.size(), next, &code, &code + 1, written);
    const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;  // GCC 12's library lets them pass.
    return {code, is_surrogate ? 0 : static_cast<std::size_t>(next - first)};
}

/// No control, and nothing that XML forbids.
bool is_printable(char32_t code) {
    return code >= 0x20 && (code < 0x7F || code >= 0xA0) && code != 0xFFFE && code != 0xFFFF;
}

}  // namespace

bool is_utf8(std::string_view text) {
    return utf8_start(text, text.size()).size() == text.size();
}

std::string_view utf8_start(std::string_view text, std::size_t most_bytes) {
    text = text.substr(0, most_bytes);
    std::size_t kept = 0;
    while (const std::size_t bytes = first_character(text.substr(kept)).bytes) kept += bytes;
    return text.substr(0, kept);
}

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) letter = std::tolower(letter, std::locale::classic());
    return lower;
}

std::string extension_of(const std::filesystem::path& file) {
    return lower_case(file.extension().native());
}

bool is_barred_in_file_names(unsigned char byte) {
    return byte < ' ' || byte == 0x7F || std::string_view(R"(/\:*?"<>|)").find(byte) != std::string_view::npos;
}

std::string printable(std::string_view text) {
    std::string clean;
    while (!text.empty()) {
        const auto [code, bytes] = first_character(text);
        clean += bytes > 0 && is_printable(code) ? text.substr(0, bytes) : "\uFFFD";
        text.remove_prefix(std::max<std::size_t>(bytes, 1));
    }
    return clean;
}

std::string escape_markup(std::string_view text) {
    std::string escaped;
    for (const char letter : printable(text)) {
        if (std::string_view("<>&\"'").find(letter) == std::string_view::npos) {
            escaped += letter;
        } else {
            escaped += "&#" + std::to_string(letter) + ';';
        }
    }
    return escaped;
}

}  // namespace fieldloom::core
