#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "fieldloom/assets/wav.hpp"
#include "fieldloom/room/live/tap.hpp"

namespace fieldloom::room {

/// How long a disk may stall before a recording loses sound.
constexpr double longest_disk_stall_s = 20;

/// The file that holds a track. A stem that is its raw track has none of its own.
std::optional<std::string> file_name_of(const Track& track);

/// Writes the room's tracks as WAV files, which all begin at room time 0. One thread at a time.
class Recorder {
public:
    explicit Recorder(int sample_rate);

    Output& output() { return tap_; }
    /// No file is made before this. `time_reference` is the time of day of room time 0, in frames.
    void begin(std::filesystem::path folder, std::uint64_t time_reference);

    /// Writes what has come, up to room time `end_s`. Throws core::Failure once every file has all that fitted.
    void write(double end_s);

    /// Any thread may ask for these.
    std::int64_t frames() const { return frames_; }
    std::int64_t lost_frames() const { return lost_frames_; }

private:
    struct File {
        assets::WavRecorder wav;
        std::int64_t first_frame = 0;  ///< Of the samples.
        std::vector<float> samples;
    };

    void flush();

    int sample_rate_;
    Tap tap_;
    std::filesystem::path folder_;
    std::uint64_t time_reference_ = 0;
    std::map<std::size_t, File> files_;
    std::int64_t next_frame_ = 0;
    std::atomic<std::int64_t> frames_ = 0;
    std::atomic<std::int64_t> lost_frames_ = 0;
};

}  // namespace fieldloom::room
