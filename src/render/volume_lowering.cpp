// A volume as cloud, as something that only absorbs, or as the body inside its level set.
#include "fieldloom/render/scene_kernel.hpp"

#include "spirv/cloud.h"
#include "spirv/level_set.h"

namespace fieldloom::render {
namespace {

struct CloudConstants {
    float steps_a_cell;
    std::uint32_t only_absorbs;
};

class VolumeLowering final : public Lowering {
public:
    explicit VolumeLowering(gpu::Device& device)
        : device_(device),
          cloud_(device.create_kernel({cloud_spirv, scene_slots()})),
          level_set_(device.create_kernel({level_set_spirv, scene_slots()})) {}

    Stage stage(evidence::Encoding encoding) const override {
        return encoding == evidence::Encoding::level_set ? Stage::scene : Stage::medium;
    }

    void record(const Draw& draw) override {
        const evidence::Encoding encoding = draw.claim.encoding;
        run_in_scene(device_, encoding == evidence::Encoding::level_set ? level_set_ : cloud_, draw, draw.view.pixels(),
                     draw.resource.texels,
                     CloudConstants{1.0F / static_cast<float>(1U << draw.packets.front().coarseness),
                                    encoding == evidence::Encoding::extinction});
    }

private:
    gpu::Device& device_;
    gpu::Kernel cloud_;
    gpu::Kernel level_set_;
};

}  // namespace

std::unique_ptr<Lowering> make_volume_lowering(gpu::Device& device) {
    return std::make_unique<VolumeLowering>(device);
}

}  // namespace fieldloom::render
