#pragma once

#include <cstdint>
#include <glm/vec2.hpp>
#include <optional>

#include "fieldloom/evidence/frame.hpp"

namespace fieldloom::live {

/// Tells from the frames before it how long one may take to draw before it counts as hung.
class Pace {
public:
    /// In seconds. Empty if the frame asks for something new, for which a driver may compile or allocate at length.
    std::optional<double> allowance_s(const evidence::Frame& frame, glm::uvec2 size);
    void note(double taken_s);

private:
    std::uint64_t encodings_ = 0;  ///< A bit for each that has been drawn.
    std::size_t most_bytes_ = 0;
    glm::uvec2 size_{0};
    double slowest_s_ = 0;  ///< Of late.
};

}  // namespace fieldloom::live
