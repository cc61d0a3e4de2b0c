#include "taa.hpp"

#include <algorithm>
#include <glm/glm.hpp>

namespace fieldloom::bench {
namespace {

constexpr float blend = 0.1F;

const glm::mat3 to_ycocg(0.25, 0.5, -0.25, 0.5, 0, 0.5, 0.25, -0.5, -0.25);
const glm::mat3 to_rgb = glm::inverse(to_ycocg);

float radical_inverse(int index, int base) {
    if (index == 0) return 0;
    return (static_cast<float>(index % base) + radical_inverse(index / base, base)) / static_cast<float>(base);
}

glm::vec4 catmull_rom_weights(float t) {
    return glm::vec4(t * (t * (2 - t) - 1), t * t * (3 * t - 5) + 2, t * (t * (4 - 3 * t) + 1), t * t * (t - 1)) / 2.0F;
}

}  // namespace

glm::vec2 halton_offset(int frame) {
    return glm::vec2(radical_inverse(frame % 8 + 1, 2), radical_inverse(frame % 8 + 1, 3)) - 0.5F;
}

int Taa::index_of(glm::ivec2 pixel) const {
    pixel = glm::clamp(pixel, glm::ivec2(0), size_ - 1);
    return pixel.y * size_.x + pixel.x;
}

glm::vec3 Taa::history_at(glm::vec2 position) const {
    const glm::vec2 corner = glm::floor(position);
    const glm::vec4 across = catmull_rom_weights(position.x - corner.x);
    const glm::vec4 down = catmull_rom_weights(position.y - corner.y);
    glm::vec3 sum(0);
    for (int tap = 0; tap < 16; ++tap) {
        sum +=
            across[tap % 4] * down[tap / 4] * history_[index_of(glm::ivec2(corner) + glm::ivec2(tap % 4, tap / 4) - 1)];
    }
    return sum;
}

const Light& Taa::add(const Light& samples, const std::vector<glm::vec2>& to_previous,
                      const std::vector<float>& depths) {
    Light result = samples;
    for (int index = 0; index < std::ssize(history_); ++index) {
        const glm::ivec2 pixel(index % size_.x, index / size_.x);
        glm::vec3 mean(0);
        glm::vec3 squares(0);
        int nearest = index;
        for (int tap = 0; tap < 9; ++tap) {
            const int other = index_of(pixel + glm::ivec2(tap % 3, tap / 3) - 1);
            const glm::vec3 color = to_ycocg * samples[other];
            mean += color / 9.0F;
            squares += color * color / 9.0F;
            if (depths[other] < depths[nearest]) nearest = other;
        }
        const glm::vec2 was_at = glm::vec2(pixel) + to_previous[nearest];
        if (was_at != glm::clamp(was_at, glm::vec2(-0.5F), glm::vec2(size_) - 0.5F)) continue;
        const glm::vec3 sigma = glm::sqrt(glm::max(squares - mean * mean, 0.0F)) + 1e-4F;
        const glm::vec3 away = to_ycocg * history_at(was_at) - mean;
        const glm::vec3 sigmas = glm::abs(away) / sigma;
        const glm::vec3 clipped = mean + away / std::max({sigmas.x, sigmas.y, sigmas.z, 1.0F});
        result[index] = glm::mix(glm::max(to_rgb * clipped, 0.0F), samples[index], blend);
    }
    return history_ = result;
}

}  // namespace fieldloom::bench
