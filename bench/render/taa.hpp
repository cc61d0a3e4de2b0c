#pragma once

#include <glm/vec2.hpp>
#include <glm/vec3.hpp>
#include <vector>

namespace fieldloom::bench {

using Light = std::vector<glm::vec3>;

/// One of 8 offsets, in pixels, from Halton's sequence in bases 2 and 3.
glm::vec2 halton_offset(int frame);

/// The baseline: temporal anti-aliasing (Karis 2014), with a blend of 0.1, a clip in YCoCg at one standard deviation
/// (Salvi 2016), Catmull-Rom history, and the motion of the nearest of 3 by 3 samples.
class Taa {
public:
    explicit Taa(glm::ivec2 size) : size_(size) {}

    const Light& add(const Light& samples, const std::vector<glm::vec2>& to_previous, const std::vector<float>& depths);

private:
    int index_of(glm::ivec2 pixel) const;
    glm::vec3 history_at(glm::vec2 position) const;

    glm::ivec2 size_;
    Light history_;
};

}  // namespace fieldloom::bench
