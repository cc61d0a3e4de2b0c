#include "fieldloom/vision/freeze.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace fieldloom::vision {
namespace {

/// An encoder drops all the noise of a quiet, live scene for up to about 0.45 s at a time.
constexpr double freezing_s = 0.48;
constexpr double standing_s = 0.3;
/// Longer than an encoder takes to sharpen a keyframe.
constexpr double thawing_s = 1;
/// In levels, of the mean of 16 by 16 pixels. A coarse quantiser moves it by about half as much.
constexpr float least_motion = 8;
/// An encoder goes on touching up a few pixels of a frozen picture. But a quiet camera may never change more, so a
/// share is a trickle only if it is also small for that camera.
constexpr double most_trickle = 0.001;
constexpr double trickle_of_liveliest = 0.05;

Plane coarse(GrayView picture) {
    Plane plane;
    plane.halve(picture);
    for (int halvings = 1; halvings < 4; ++halvings) plane.halve(std::exchange(plane, {}));
    return plane;
}

bool is_alike(const Plane& a, const Plane& b) {
    return std::ranges::equal(a.values(), b.values(), [](float x, float y) { return std::abs(x - y) < least_motion; });
}

}  // namespace

double FreezeDetector::share_changed(GrayView picture) {
    last_.resize(static_cast<std::size_t>(picture.width) * picture.height);
    int changed = 0;
    for (std::ptrdiff_t y = 0; y < picture.height; ++y) {
        const std::span row(picture.pixels + y * picture.stride, picture.width);
        std::uint8_t* before = &last_[y * picture.width];
        changed = std::inner_product(row.begin(), row.end(), before, changed, std::plus(), std::not_equal_to());
        std::ranges::copy(row, before);
    }
    return changed / static_cast<double>(last_.size());
}

bool FreezeDetector::is_new(GrayView picture, double time_s) {
    const double share = share_changed(picture);
    // Of two frames running, since a keyframe changes everything. The first frame is such a one.
    liveliest_ = std::max(liveliest_, std::min(share, std::exchange(last_share_, share)));
    const bool has_moved = frozen_ && share > 0 && !is_alike(*frozen_, coarse(picture));
    if (has_moved || share > std::min(most_trickle, trickle_of_liveliest * liveliest_)) changed_s_ = time_s;
    if (time_s - changed_s_ >= standing_s) stood_s_ = time_s;
    if (has_moved || time_s - stood_s_ > thawing_s) frozen_.reset();
    if (time_s - changed_s_ >= freezing_s && !frozen_) frozen_ = coarse(picture);
    return share > 0 && !frozen_;
}

}  // namespace fieldloom::vision
