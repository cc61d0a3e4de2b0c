#pragma once

#include <cstdint>
#include <vector>

#include "fieldloom/evidence/camera.hpp"
#include "fieldloom/evidence/claim.hpp"

namespace fieldloom::room {

/// Where the spectrum stands and whence it is seen. Sizes on the screen are in picture heights.
struct SpectrumStage {
    evidence::Claim tubes;   ///< On the bridge's resource.
    std::uint32_t ages = 0;  ///< As many as stay apart on the screen.
    evidence::Camera camera;
    std::vector<glm::vec3> name_anchors;  ///< For each lane, the middle of its name's top edge.
    float name_size = 0;
    float name_width = 0;  ///< The most that keeps a name clear of its neighbours.
};

/// Fills a picture of the given width over height with one or more lanes, on several shelves if they are many.
SpectrumStage stage_spectrum(std::uint32_t lanes, float aspect);

}  // namespace fieldloom::room
