#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <string_view>

#include "fieldloom/assets/data/array.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/input_file.hpp"

namespace fieldloom::assets {

[[noreturn]] inline void refuse(const std::filesystem::path& path, std::string_view why) {
    throw core::BadInput(fmt::format("{}: {}", path.string(), why));
}

/// How many numbers fill the shape.
inline std::size_t checked_count(const std::filesystem::path& path, const std::vector<std::size_t>& shape) {
    double count = 1;
    for (const std::size_t side : shape) {
        count *= static_cast<double>(side);
        if (side > most_values || count > most_values) {
            refuse(path, fmt::format("it is too large: the limit is {} numbers", most_values));
        }
    }
    return static_cast<std::size_t>(count);
}

}  // namespace fieldloom::assets
