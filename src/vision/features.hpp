#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "fieldloom/vision/image.hpp"

namespace fieldloom::vision {

struct Feature {
    std::uint32_t id = 0;  ///< Never used again.
    glm::vec2 pixel{0};
    int age = 0;  ///< In frames.
};

/// Follows corners (Shi and Tomasi, 1994) from frame to frame with Lucas and Kanade's method on a pyramid (Bouguet,
/// 2000), at half the picture's size. While a corner still looks as it did at first it is held to that look, and so
/// does not creep.
class FeatureTracker {
public:
    /// A picture of another size starts afresh.
    void track(GrayView picture);

    std::span<const Feature> features() const { return features_; }
    /// The last picture, at half its size.
    const Plane& half_picture() const { return now_[0]; }

    static constexpr int patch_side = 11;
    using Patch = std::array<float, (patch_side + 2) * (patch_side + 2)>;  ///< With a rim, for its gradients.

private:
    using Pyramid = std::array<Plane, 4>;

    std::optional<glm::vec2> follow(glm::vec2 from, const Patch& first_look) const;
    void add_corners();

    Pyramid now_;
    Pyramid before_;
    std::vector<Feature> features_;
    std::vector<Patch> first_looks_;
    std::uint32_t next_id_ = 0;
    int frames_ = 0;
};

}  // namespace fieldloom::vision
