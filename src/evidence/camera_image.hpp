#pragma once

#include <cstdint>

#include "fieldloom/evidence/resource.hpp"

namespace fieldloom::evidence {

/// How pixels map to rays. A camera that nobody calibrated makes a picture but measures nothing.
struct Lens {
    enum class Model { uncalibrated, pinhole };

    Model model = Model::uncalibrated;
    double focal_px = 0;
    double centre_x_px = 0;  ///< Right and down from the top left corner.
    double centre_y_px = 0;
};

/// What an observation says of a camera's frame.
struct CameraImage {
    Extent size;
    Format format = Format::nv12;
    std::uint32_t stride = 0;  ///< Bytes from one row to the next.
    /// Tells the frame's buffer from all others that are alive, and is 0 for a frame with no pixels. It is no way to
    /// the pixels: those are reached through the declared resource.
    std::uintptr_t handle = 0;
    Lens lens;
};

}  // namespace fieldloom::evidence
