#include "fieldloom/vision/freeze.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>

namespace fieldloom::vision {
namespace {

/// An encoder drops all the noise of a quiet, live scene for up to about 0.4 s at a time.
constexpr double freezing_s = 0.5;
constexpr double standing_s = 0.3;
/// Longer than an encoder takes to sharpen a keyframe.
constexpr double thawing_s = 1;
/// In levels, of the mean of 16 by 16 pixels. A coarse quantiser moves it by about half as much.
constexpr float least_motion = 8;

std::size_t fingerprint_of(GrayView picture) {
    const auto bytes = static_cast<std::size_t>(picture.stride) * (picture.height - 1) + picture.width;
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(picture.pixels), bytes});
}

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

bool FreezeDetector::is_new(GrayView picture, double time_s) {
    const std::size_t fingerprint = fingerprint_of(picture);
    if (std::exchange(fingerprint_, fingerprint) == fingerprint) {
        if (time_s - changed_s_ >= standing_s) stood_s_ = time_s;
        if (time_s - changed_s_ >= freezing_s && !frozen_) frozen_ = coarse(picture);
        return false;
    }
    changed_s_ = time_s;
    if (frozen_ && (time_s - stood_s_ > thawing_s || !is_alike(*frozen_, coarse(picture)))) frozen_.reset();
    return !frozen_;
}

}  // namespace fieldloom::vision
