#pragma once

#include "fieldloom/render/scene_kernel.hpp"

namespace fieldloom::render {

/// As shaders/lanes.glsl declares them.
struct LaneConstants {
    glm::vec3 low;
    std::uint32_t place;
    glm::vec3 size;
    std::uint32_t shown;
    std::uint32_t first_lane;
    std::uint32_t newest_slot;
    std::uint32_t subdivisions;
    std::uint32_t nearest_age;
    float radius;
    float full_scale;
    float power;
    float emission;
    std::uint32_t waveform;
};

/// For a draw of a rolling texture. Unless the user set them, subdivisions make segments at most so wide.
LaneConstants lane_constants(const Draw& draw, float widest_segment_px);

inline std::uint32_t lane_points(const Draw& draw, const LaneConstants& constants) {
    return (draw.resource.extent.width - 1) * constants.subdivisions + 1;
}

/// The corner of a lane in the claim's own space.
glm::vec3 lane_low(const evidence::Claim& claim, std::uint32_t shown, std::uint32_t place);

/// Records a kernel once for each lane, over its points and ages.
template <class... Own>
void run_on_lanes(gpu::Device& device, const gpu::Kernel& kernel, const Draw& draw, LaneConstants constants,
                  const Own&... own) {
    const gpu::Grid grid{lane_points(draw, constants), draw.resource.extent.depth};
    for (constants.place = 0; constants.place < constants.shown; ++constants.place) {
        constants.low = lane_low(draw.claim, constants.shown, constants.place);
        run_in_scene(device, kernel, draw, grid, draw.resource.texels, constants, own...);
    }
}

}  // namespace fieldloom::render
