#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace fieldloom::core {

bool is_utf8(std::string_view text);

/// The longest start of `text` that is UTF-8 and has at most that many bytes.
std::string_view utf8_start(std::string_view text, std::size_t most_bytes);

/// ASCII letters only; everything else stays.
std::string lower_case(std::string_view text);

/// With its dot, in lower case.
std::string extension_of(const std::filesystem::path& file);

/// On the file systems of cards and of other people's machines.
bool is_barred_in_file_names(unsigned char byte);

/// Valid UTF-8 on one line: control characters and stray bytes become U+FFFD.
std::string printable(std::string_view text);

/// Text that stays text in HTML and XML, between tags or in a quoted attribute.
std::string escape_markup(std::string_view text);

}  // namespace fieldloom::core
