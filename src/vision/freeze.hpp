#pragma once

#include <optional>

#include "fieldloom/vision/image.hpp"

namespace fieldloom::vision {

/// Tells a camera's new pictures from an old one over again. An encoder draws a frozen picture a little differently at
/// each keyframe, so one that has stood still is believed again only when something in it moves, or it goes on changing
/// as a sensor's noise does.
class FreezeDetector {
public:
    /// Takes each frame in order.
    bool is_new(GrayView picture, double time_s);

private:
    double share_changed(GrayView picture);

    std::vector<std::uint8_t> last_;
    double last_share_ = 0;
    double liveliest_ = 0;  ///< The largest share of pixels that it has been seen to change.
    double changed_s_ = 0;
    double stood_s_ = 0;           ///< When it was last seen to stand still.
    std::optional<Plane> frozen_;  ///< Coarsely, while it is taken for frozen.
};

}  // namespace fieldloom::vision
