#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "fieldloom/audio/time_map.hpp"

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

struct SpectrumProgramSetup {
    std::vector<ProgramLane> lanes;  ///< One or more, in the order shown.
    double stems_start_s = 0;        ///< Timeline time of every stem's frame 0.
    std::filesystem::path mix;       ///< A WAV file: the program's sound.
    double mix_start_s = 0;          ///< Timeline time of the mix's frame 0.
    double from_s = 0;               ///< The program shows this range of the timeline.
    double to_s = 0;
    int width = 1280;  ///< Both even.
    int height = 720;
    int rate_numerator = 30;  ///< Frames a second, as a fraction.
    int rate_denominator = 1;
    std::filesystem::path output;  ///< The MP4 file. It gets this name only when whole.
    bool vulkan = true;            ///< Whether it may be used.
};

/// What happened, for the receipt.
struct ProgramRecord {
    std::string device;  ///< Empty if no frame needed a GPU.
    std::int64_t frames = 0;
    std::map<std::string, std::int64_t> lowerings;  ///< How often a claim was drawn, by the lowering's name.
    std::map<std::string, std::int64_t> deferrals;  ///< How often a claim was deferred, by reason.
    double mean_frame_ms = 0;                       ///< Wall time from a frame's evidence to its last sink.
    double worst_frame_ms = 0;
};

/// Throws core::Failure, with what to install, unless a Vulkan driver can draw the program,
/// and core::BadInput if Vulkan is not `allowed`.
void require_spectrum_device(bool allowed);

/// The program's frames.
host::Schedule schedule_of(const SpectrumProgramSetup& setup);

/// States the stems' spectra for those frames, of which it may be spared any. The setup must outlive it.
std::unique_ptr<host::Client> make_spectrum_client(const SpectrumProgramSetup& setup);

/// Encodes what a client states with the mix, as fast as it can, with a progress bar.
ProgramRecord write_program(const SpectrumProgramSetup& setup, host::Client& client);

/// Draws the stems' spectra as the program.
ProgramRecord write_spectrum_program(const SpectrumProgramSetup& setup);

}  // namespace fieldloom::clients::room
