#pragma once

#include <cstdint>
#include <glm/vec2.hpp>
#include <span>
#include <vector>

/// Pixels count right and down from a picture's top left corner, so the first one's centre is at (0.5, 0.5).
namespace fieldloom::vision {

/// Brightness, top row first.
struct GrayView {
    const std::uint8_t* pixels = nullptr;
    int width = 0;
    int height = 0;
    int stride = 0;
};

/// Brightness at a lower resolution.
class Plane {
public:
    /// Takes the mean of each 2 by 2 pixels.
    void halve(GrayView finer);
    void halve(const Plane& finer);

    int width() const { return width_; }
    int height() const { return height_; }
    std::span<const float> values() const { return values_; }
    const float* row(int y) const { return &values_[static_cast<std::size_t>(y) * width_]; }

    /// Whether all within `reach` of a point can be sampled.
    bool holds(glm::vec2 at, float reach) const {
        return at.x - reach >= 0.5F && at.y - reach >= 0.5F && at.x + reach < static_cast<float>(width_) - 0.5F &&
               at.y + reach < static_cast<float>(height_) - 0.5F;
    }
    /// Bilinear. Beyond an edge, the edge goes on.
    float sample(glm::vec2 at) const;
    /// Samples a square of `side` points, a pixel apart, around a centre.
    void sample_square(glm::vec2 centre, int side, float* values) const;

private:
    template <typename Pixel>
    void halve(const Pixel* finer, int width, int height, int stride);

    int width_ = 0;
    int height_ = 0;
    std::vector<float> values_;
};

/// The correlation coefficient of two patches, or 0 if either is blank.
float likeness(std::span<const float> a, std::span<const float> b);

}  // namespace fieldloom::vision
