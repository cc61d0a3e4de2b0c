#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "fieldloom/audio/dsp/setup.hpp"
#include "fieldloom/clients/room/sync/options.hpp"
#include "fieldloom/media/timecode.hpp"

namespace fieldloom::clients::room {

struct SoundOptions {
    double loudness_lufs = audio::dsp::ChainSetup().loudness_lufs;
    bool separate = false;
    std::optional<std::filesystem::path> calibration;
    std::vector<std::string> responses;  ///< Each "MIC=FILE".
    std::vector<std::string> patches;    ///< Each "MIC=FILE".
    bool bed = false;
    std::vector<std::string> positions;  ///< Each "MIC=X,Y,Z".
    audio::dsp::Viewpoint viewpoint;
};

/// The command line of `room`, which needs no `out` if it has a bus. Names are as the user typed them.
struct Options : SyncOptions {
    SoundOptions sound;
    std::vector<std::string> shots;  ///< Each "FILE=MIC,...".
    std::vector<std::string> wide;
    std::optional<core::OptionValue::Size> size;
    std::optional<media::FrameRate> rate;
    bool video = true;
    std::optional<std::string> bus;  ///< To play to.
    /// The part that the program shows, in seconds from the start of the stems.
    std::optional<double> from_s;
    std::optional<double> to_s;
    std::optional<std::int64_t> frames;  ///< The most that the program may have.
    bool vulkan = true;                  ///< False for `--device cpu`.
};

/// Reads "X,Y,Z" or "X,Y". Throws BadInput, naming the option.
audio::dsp::Position parse_position(std::string_view option, std::string_view text);

/// Empty if it only had to print help. Throws BadInput for bad usage.
std::optional<Options> parse_options(int argc, char** argv);

}  // namespace fieldloom::clients::room
