#pragma once

#include <algorithm>

#include "fieldloom/evidence/claim.hpp"

namespace fieldloom::evidence {

struct Box {
    glm::vec3 low{0};
    glm::vec3 size{0};
};

/// The part of a tube claim's box that one of its `lanes` fills. A last shelf that is not full is centred.
inline Box lane_box(const Claim& claim, std::uint32_t lanes, std::uint32_t lane) {
    const TubeSettings tube = claim.tube.value_or(TubeSettings{});
    const std::uint32_t across = std::min(tube.lanes_across, lanes);
    const std::uint32_t shelves = (lanes + across - 1) / across;
    const std::uint32_t shelf = lane / across;
    const std::uint32_t missing = across - std::min(across, lanes - shelf * across);

    const glm::vec3 gap{tube.lane_gap, tube.shelf_gap, 0};
    const glm::vec3 pitch = (claim.size + gap) / glm::vec3(across, shelves, 1);
    const glm::vec3 place(static_cast<float>(lane % across) + static_cast<float>(missing) / 2, shelves - 1 - shelf, 0);
    return {claim.center - claim.size / 2.0F + place * pitch, pitch - gap};
}

}  // namespace fieldloom::evidence
