#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "fieldloom/media/media_info.hpp"

namespace fieldloom::media {

/// One frame of a camera, ready to be shown.
struct Picture {
    double time_s = 0;  ///< The container time at which it appears.
    /// Packed 8-bit NV12, in BT.709 and limited range.
    std::shared_ptr<const std::vector<std::uint8_t>> nv12;
};

struct PictureFormat {
    int width = 1280;  ///< Both even.
    int height = 720;
    FrameRate rate;  ///< How often pictures will be asked for.
};

/// Gives a file's picture at any moment: progressive, upright, in BT.709, and fitted to a format without distortion.
/// It decodes only what the moments asked for need. One thread at a time; FFmpeg runs threads of its own.
class VideoReader {
public:
    VideoReader(const std::filesystem::path& path, const VideoInfo& video, const PictureFormat& format);
    ~VideoReader();

    /// The frame nearest to container time `time_s`; a frame that is held for long stays until the next is due.
    /// Before the first frame that decodes it is the first, and after the last the last. Empty if none decodes.
    std::optional<Picture> at(double time_s);

    /// Whether a frame on the way to any that was asked for was lost or patched up.
    bool met_damage() const;

private:
    class State;
    std::unique_ptr<State> state_;
};

}  // namespace fieldloom::media
