#include "fieldloom/render/lowering.hpp"

#include "spirv/grid.h"

namespace fieldloom::render {
namespace {

struct GridConstants {
    glm::vec3 center;
    float radius;
    glm::vec3 color;
    std::uint32_t field;
    std::uint32_t layer;
    std::uint32_t spacings;
};

class GridLowering final : public Lowering {
public:
    explicit GridLowering(gpu::Device& device) : device_(device) {
        using enum gpu::Slot;
        kernel_ = device.create_kernel({grid_spirv, {uniform_buffer, storage_image, storage_image, texel_buffer}});
    }

    Sampling sampling() const override { return Sampling::filtered; }

    void record(const Draw& draw) override {
        const evidence::Claim& claim = draw.claim;
        const evidence::Extent extent = draw.resource.extent;
        const Targets& targets = draw.view.targets();
        device_.dispatch(kernel_, draw.view.pixels(),
                         {targets.constants, targets.candidates, targets.identities, draw.resource.texels},
                         GridConstants{claim.center, claim.size.x / 2, claim.color, evidence::field_id(claim.id),
                                       draw.layer, extent.width * extent.height / 2});
    }

private:
    gpu::Device& device_;
    gpu::Kernel kernel_;
};

}  // namespace

std::unique_ptr<Lowering> make_grid_lowering(gpu::Device& device) {
    return std::make_unique<GridLowering>(device);
}

}  // namespace fieldloom::render
