#include "fieldloom/core/input_file.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/files.hpp"

namespace fieldloom::core {

std::uintmax_t size_of_input(const std::filesystem::path& path) {
    std::error_code problem;
    if (is_other(status(path, problem))) {
        throw BadInput(fmt::format("{}: it is a pipe or a device, not a file", path.string()));
    }
    const std::uintmax_t bytes = file_size(path, problem);
    if (problem) throw BadInput(fmt::format("cannot read {}: {}", path.string(), problem.message()));
    return bytes;
}

std::string read_input(const std::filesystem::path& path, std::uintmax_t most_mebibytes) {
    if (size_of_input(path) > most_mebibytes << 20U) {
        throw BadInput(fmt::format("{}: it is too large: the limit is {} MiB", path.string(), most_mebibytes));
    }
    std::optional<std::string> contents = read_file(path);
    if (!contents) throw BadInput(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
    return *std::move(contents);
}

}  // namespace fieldloom::core
