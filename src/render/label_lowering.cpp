#include <glm/common.hpp>

#include "fieldloom/render/lowering.hpp"
#include "spirv/label.h"
#include "spirv/label_bgra.h"

namespace fieldloom::render {
namespace {

struct LabelConstants {
    glm::vec3 color;
    alignas(16) glm::ivec2 corner;
    glm::ivec2 size;
};

class LabelLowering final : public Lowering {
public:
    explicit LabelLowering(gpu::Device& device) : device_(device) {
        using enum gpu::Slot;
        kernel_ = device.create_kernel({label_spirv, {uniform_buffer, storage_buffer, texel_buffer}});
        bgra_kernel_ = device.create_kernel({label_bgra_spirv, {uniform_buffer, storage_buffer, texel_buffer}});
    }

    Stage stage(evidence::Encoding /*encoding*/) const override { return Stage::overlay; }

    /// The middle of the label's top edge goes on the claim's centre.
    void record(const Draw& draw) override {
        const glm::vec3 anchor = draw.view.project(draw.claim.center);
        if (anchor.z <= 0) return;
        const glm::uvec2 size(draw.resource.extent.width, draw.resource.extent.height);
        const glm::vec2 corner = glm::clamp(glm::vec2(anchor.x - static_cast<float>(size.x) / 2, anchor.y),
                                            -glm::vec2(size), glm::vec2(draw.view.padded_size()));
        const Targets& targets = draw.view.targets();
        const bool is_bgra = draw.view.setup().layout == PictureLayout::bgra;
        device_.dispatch(is_bgra ? bgra_kernel_ : kernel_,
                         is_bgra ? gpu::Grid{size.x, size.y} : gpu::Grid{size.x / 4 + 2, size.y / 2 + 1},
                         {targets.constants, targets.picture, draw.resource.texels},
                         LabelConstants{draw.claim.color, glm::round(corner), size});
    }

private:
    gpu::Device& device_;
    gpu::Kernel kernel_;
    gpu::Kernel bgra_kernel_;
};

}  // namespace

std::unique_ptr<Lowering> make_label_lowering(gpu::Device& device) {
    return std::make_unique<LabelLowering>(device);
}

}  // namespace fieldloom::render
