#pragma once

#include <glm/mat4x4.hpp>

#include "fieldloom/render/lowering.hpp"

namespace fieldloom::render {

/// From the box of -0.5 to 0.5 to the world.
glm::mat4 box_to_world(const evidence::Claim& claim);
/// From the claim's own space, as shaders/scene.glsl defines it, to the world.
glm::mat4 own_to_world(const evidence::Claim& claim, const evidence::Resource& resource);

/// Records the upload of what shaders/scene.glsl calls the claim.
void upload_claim(gpu::Device& device, const Draw& draw, const Motion& motion, std::uint32_t draw_number);
ClaimBindings make_claim_bindings(gpu::Device& device);

/// As shaders/scene.glsl declares it.
struct IndirectDraw {
    std::array<std::uint32_t, 3> groups{0, 1, 1};
    std::uint32_t count = 0;
};

/// The bindings of shaders/scene.glsl, and then a kernel's own.
std::vector<gpu::Slot> scene_slots(std::initializer_list<gpu::Slot> own = {});

/// Records a barrier, and then a kernel that includes shaders/scene.glsl over a Grid or an IndirectGrid.
template <class AnyGrid, class Constants, class... Own>
void run_in_scene(gpu::Device& device, const gpu::Kernel& kernel, const Draw& draw, AnyGrid grid,
                  const gpu::Buffer& data, const Constants& constants, const Own&... own) {
    const Targets& targets = draw.view.targets();
    const std::initializer_list<gpu::Binding> bindings{targets.constants,
                                                       draw.bindings.constants,
                                                       targets.candidates,
                                                       targets.identities,
                                                       targets.noise,
                                                       draw.bindings.ramp,
                                                       draw.bindings.picture,
                                                       data,
                                                       draw.view.meter().invalid_counts(),
                                                       own...};
    device.barrier();
    if constexpr (std::is_same_v<AnyGrid, gpu::IndirectGrid>) {
        device.dispatch_indirect(kernel, grid, bindings, constants);
    } else {
        device.dispatch(kernel, grid, bindings, constants);
    }
}

}  // namespace fieldloom::render
