#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>

namespace fieldloom::media {

/// Both are 8-bit 4:2:0 in BT.709's matrix and limited range.
enum class PictureLayout {
    yuv420p,  ///< Planes Y, Cb and Cr.
    nv12,     ///< Planes Y and interleaved CbCr.
};

struct PicturePlanes {
    std::array<const std::uint8_t*, 3> data{};
    std::array<int, 3> stride{};  ///< Bytes from one row to the next.
};

struct ProgramEncoderSetup {
    std::filesystem::path output;
    int width = 1280;  ///< Both even.
    int height = 720;
    int rate_numerator = 30;  ///< Frames a second, as a fraction.
    int rate_denominator = 1;
    PictureLayout layout = PictureLayout::yuv420p;
    int sound_rate = 48000;  ///< Any rate. The file gets 48 kHz stereo.
    int sound_channels = 2;
    /// Fills the span with interleaved sound from `first_frame` on. Frame 0 sounds as picture 0 appears.
    /// Without it the file has no sound.
    std::function<void(std::int64_t first_frame, std::span<float> interleaved)> read_sound;
    /// A recording: fragmented MP4 that has its final name from the start, replaces nothing, and opens at every
    /// moment with all but its last third of a second.
    bool live = false;
};

/// Writes H.264 and AAC to an MP4 file whose index comes first. It fetches the sound that goes with each picture,
/// so the two always end together. One thread at a time; x264 runs threads of its own.
class ProgramEncoder {
public:
    explicit ProgramEncoder(ProgramEncoderSetup setup);
    ~ProgramEncoder();

    /// The planes need last only for the call.
    void add_picture(const PicturePlanes& planes);
    /// Leaves the last picture standing for one more frame, at no cost. Its sound goes on.
    void hold_picture();
    /// Gives the file its name. An encoder that dies before this leaves nothing behind.
    void finish();

private:
    class Muxer;
    class Sound;
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace fieldloom::media
