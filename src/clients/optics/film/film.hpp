#pragma once

#include <filesystem>
#include <span>

namespace fieldloom::clients::optics {

struct Film {
    std::span<const std::filesystem::path> pictures;  ///< PNG files of one size, with even sides.
    std::filesystem::path output;
    double fps = 30;
};

}  // namespace fieldloom::clients::optics

/// The entry point of the module that holds FFmpeg. It reports its own failures, and gives a core::ExitCode.
extern "C" [[gnu::visibility("default")]] int fieldloom_write_film(
    const fieldloom::clients::optics::Film& film) noexcept;
