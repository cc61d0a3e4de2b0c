#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "fieldloom/media/timecode.hpp"

namespace fieldloom::clients::room {

struct PictureSize {
    int width = 0;
    int height = 0;
};

/// The command line of `sync` or `room`. Names of files and microphones are as the user typed them.
struct Options {
    enum class Command { sync, room };

    struct Offset {
        std::string file;
        double start_s = 0;
    };

    Command command = Command::sync;
    std::vector<std::filesystem::path> inputs;
    std::filesystem::path out;
    std::optional<std::string> reference;
    std::vector<Offset> offsets;
    std::optional<int> threads;

    std::vector<std::string> shots;  ///< Each "FILE=MIC,...".
    std::vector<std::string> wide;
    std::optional<PictureSize> size;
    std::optional<media::FrameRate> rate;
    bool video = true;
    /// The part that the program shows, in seconds from the start of the stems.
    std::optional<double> from_s;
    std::optional<double> to_s;
    std::optional<std::int64_t> frames;  ///< The most that the program may have.
    bool vulkan = true;                  ///< False for `--device cpu`.
};

/// Empty if it only had to print help. Throws BadInput for bad usage.
std::optional<Options> parse_options(int argc, const char* const* argv);

}  // namespace fieldloom::clients::room
