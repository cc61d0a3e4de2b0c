#include <algorithm>
#include <glm/common.hpp>

#include "fieldloom/render/lowering.hpp"
#include "spirv/camera.h"
#include "spirv/camera_bgra.h"

namespace fieldloom::render {
namespace {

constexpr int most_taps = 4;

struct CameraConstants {
    glm::ivec2 size;
    float texels_per_pixel;
    int taps;
};

class CameraLowering final : public Lowering {
public:
    explicit CameraLowering(gpu::Device& device) : device_(device) {
        using enum gpu::Slot;
        const std::vector slots{uniform_buffer, storage_buffer, storage_image, texel_buffer};
        kernel_ = device.create_kernel({camera_spirv, slots});
        bgra_kernel_ = device.create_kernel({camera_bgra_spirv, slots});
    }

    Stage stage(evidence::Encoding /*encoding*/) const override { return Stage::backdrop; }

    void record(const Draw& draw) override {
        const glm::vec2 size(draw.resource.extent.width, draw.resource.extent.height);
        const glm::vec2 ratio = size / glm::vec2(draw.view.setup().width, draw.view.setup().height);
        const float texels_per_pixel = std::max(ratio.x, ratio.y);
        const int taps = std::min(most_taps, static_cast<int>(glm::ceil(texels_per_pixel)));
        const glm::uvec2 padded = draw.view.padded_size();
        const Targets& targets = draw.view.targets();
        const bool is_bgra = draw.view.setup().layout == PictureLayout::bgra;
        device_.dispatch(is_bgra ? bgra_kernel_ : kernel_,
                         is_bgra ? gpu::Grid{padded.x, padded.y} : gpu::Grid{padded.x / 4, padded.y / 2},
                         {targets.constants, targets.picture, targets.radiance, draw.resource.texels},
                         CameraConstants{size, texels_per_pixel, taps});
    }

private:
    gpu::Device& device_;
    gpu::Kernel kernel_;
    gpu::Kernel bgra_kernel_;
};

}  // namespace

std::unique_ptr<Lowering> make_camera_lowering(gpu::Device& device) {
    return std::make_unique<CameraLowering>(device);
}

}  // namespace fieldloom::render
