#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "fieldloom/clients/room/program/record.hpp"
#include "fieldloom/clients/room/sync/shoot.hpp"

namespace fieldloom::host {
class Client;
struct Schedule;
}  // namespace fieldloom::host

namespace fieldloom::clients::room {

/// One source in the picture.
struct ProgramLane {
    std::filesystem::path stem;  ///< A WAV file.
    std::string name;            ///< Any UTF-8.
    /// One for each clip in the stem. The lane has a gap wherever none of them recorded.
    std::vector<audio::TimeMap> maps;
    double confidence = 1;  ///< Of the maps, from 0 to 1.
    int channel = 0;        ///< Of the stem.
};

struct ProgramSetup {
    std::vector<ProgramLane> lanes;  ///< One or more, in the order shown.
    std::filesystem::path mix;       ///< A WAV file: the program's sound.
    double stems_start_s = 0;        ///< Timeline time of frame 0 of the stems and the mix.
    Span range;                      ///< What the program shows of the timeline.
    ProgramFormat format;            ///< Of an even width and height.
    bool vulkan = true;              ///< Whether it may be used.
};

/// The program's frames.
host::Schedule schedule_of(const ProgramSetup& setup);

/// Encodes what a client states with the mix, as fast as it can, with a progress bar. The MP4 file gets its name only
/// when whole.
ProgramRecord write_program(const ProgramSetup& setup, host::Client& client, const std::filesystem::path& output);

}  // namespace fieldloom::clients::room
