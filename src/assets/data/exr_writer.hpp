#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <variant>

namespace fieldloom::assets {

struct ExrChannel {
    const char* name = nullptr;
    std::variant<const float*, const std::uint32_t*> first;  ///< The top left pixel's value.
    std::size_t pixel_bytes = 4;                             ///< From one pixel's to the next. Rows have no gaps.
};

/// Keeps every bit, and says `format = 1` in the header, beside any comment. The file gets its name only when whole.
void write_exr(const std::filesystem::path& destination, std::uint32_t width, std::uint32_t height,
               std::span<const ExrChannel> channels, int threads, const std::string& comment = {});

}  // namespace fieldloom::assets
