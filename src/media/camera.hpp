#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fieldloom/media/live_media.hpp"

namespace fieldloom::media {

struct CameraInfo {
    std::filesystem::path path;
    std::string name;
    std::string id;  ///< "MODEL@SOCKET", which does not depend on the order in which cameras came.
};

/// Nothing unless that is a V4L2 device that can stream pictures.
std::optional<CameraInfo> find_camera(const std::filesystem::path& path);

/// By id.
std::vector<CameraInfo> list_cameras();

/// Streams from a V4L2 camera, with the driver's timestamps and its count of pictures, which shows those it lost.
class Camera {
public:
    /// Takes the nearest size and rate that it has, as MJPEG if it can. Throws core::Failure, with words that follow
    /// the camera's name.
    Camera(const std::filesystem::path& path, int width, int height, double fps);
    ~Camera();

    const PacketFormat& format() const;

    /// Nothing if none comes within a tenth of a second, or it is damaged. Throws core::Failure once it is unplugged.
    std::optional<LivePicture> next();

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace fieldloom::media
