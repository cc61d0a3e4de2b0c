#pragma once

#include <memory>
#include <optional>

#include "fieldloom/clients/room/sync/shoot.hpp"
#include "fieldloom/media/video_reader.hpp"

namespace fieldloom::clients::room {

/// One frame of the program, as a camera took it.
struct OnAir {
    std::size_t camera = 0;
    std::size_t clip = 0;
    media::Picture picture;
};

/// Decodes the frames of an edit a little ahead of their use, on a thread of its own. Only the camera on air is
/// decoded. Each frame is the one that its clip's own map puts nearest to the program's time.
class CameraFeed {
public:
    /// Frame N is at `start_s` plus N frames of the format. The shoot must outlive the feed.
    CameraFeed(const Shoot& shoot, std::vector<Cut> cuts, const ProgramFormat& format, double start_s,
               std::uint64_t frames);
    ~CameraFeed();

    /// Call at most once for each frame. Empty where no camera recorded. Throws what decoding threw.
    std::optional<OnAir> next();

private:
    class Decoding;
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace fieldloom::clients::room
