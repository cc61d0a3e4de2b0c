#include "fieldloom/vision/image.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace fieldloom::vision {

template <typename Pixel>
void Plane::halve(const Pixel* finer, int width, int height, int stride) {
    width_ = width / 2;
    height_ = height / 2;
    values_.resize(static_cast<std::size_t>(width_) * height_);
    for (std::ptrdiff_t y = 0; y < height_; ++y) {
        const Pixel* upper = finer + 2 * y * stride;
        const Pixel* lower = upper + stride;
        float* out = &values_[y * width_];
        for (std::ptrdiff_t x = 0, end = width_; x < end; ++x) {
            out[x] = 0.25F * static_cast<float>(upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]);
        }
    }
}

void Plane::halve(GrayView finer) {
    halve(finer.pixels, finer.width, finer.height, finer.stride);
}

void Plane::halve(const Plane& finer) {
    halve(finer.values_.data(), finer.width_, finer.height_, finer.width_);
}

float Plane::sample(glm::vec2 at) const {
    const float x = std::clamp(at.x - 0.5F, 0.0F, static_cast<float>(width_) - 1.001F);
    const float y = std::clamp(at.y - 0.5F, 0.0F, static_cast<float>(height_) - 1.001F);
    const float* upper = row(static_cast<int>(y)) + static_cast<int>(x);
    const float* lower = upper + width_;
    const float across = x - std::floor(x);
    const float above = upper[0] + across * (upper[1] - upper[0]);
    return above + (y - std::floor(y)) * (lower[0] + across * (lower[1] - lower[0]) - above);
}

void Plane::sample_square(glm::vec2 centre, int side, float* values) const {
    const float reach = static_cast<float>(side - 1) / 2;
    if (!holds(centre, reach)) {
        for (int point = 0; point < side * side; ++point) {
            const glm::ivec2 step(point % side, point / side);
            values[point] = sample(centre - reach + glm::vec2(step));
        }
        return;
    }
    const glm::vec2 first = centre - reach - 0.5F;
    const glm::ivec2 whole(first);
    const glm::vec2 part = first - glm::vec2(whole);
    for (int y = 0; y < side; ++y) {
        const float* upper = row(whole.y + y) + whole.x;
        const float* lower = upper + width_;
        for (int x = 0; x < side; ++x) {
            const float above = upper[x] + part.x * (upper[x + 1] - upper[x]);
            *values++ = above + part.y * (lower[x] + part.x * (lower[x + 1] - lower[x]) - above);
        }
    }
}

float likeness(std::span<const float> a, std::span<const float> b) {
    const auto count = static_cast<float>(a.size());
    const float mean_a = std::reduce(a.begin(), a.end()) / count;
    const float mean_b = std::reduce(b.begin(), b.end()) / count;
    float both = 0;
    float only_a = count;
    float only_b = count;
    for (std::size_t point = 0; point < a.size(); ++point) {
        both += (a[point] - mean_a) * (b[point] - mean_b);
        only_a += (a[point] - mean_a) * (a[point] - mean_a);
        only_b += (b[point] - mean_b) * (b[point] - mean_b);
    }
    return both / std::sqrt(only_a * only_b);
}

}  // namespace fieldloom::vision
