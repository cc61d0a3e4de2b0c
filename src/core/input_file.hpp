#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace fieldloom::core {

/// In bytes. Throws BadInput unless it is an ordinary file, since a pipe or a device may never end.
std::uintmax_t size_of_input(const std::filesystem::path& path);

/// The whole of a file that a user named. Throws BadInput, and for a larger one does so before reading any of it.
std::string read_input(const std::filesystem::path& path, std::uintmax_t most_mebibytes);

}  // namespace fieldloom::core
