#include <algorithm>
#include <utility>

#include "fieldloom/render/client_shaders.hpp"
#include "fieldloom/render/scene_kernel.hpp"

namespace fieldloom::render {
namespace {

struct ComputeConstants {
    std::array<float, 8> values;
    evidence::Extent data_extent;
    float time_s;
};

class ComputeLowering final : public Lowering {
public:
    ComputeLowering(gpu::Device& device, ClientShaderSetup setup)
        : device_(device), shaders_(device, std::move(setup), "compute_main.glsl", scene_slots()) {}

    Sampling sampling() const override { return Sampling::changing; }

    void record(const Draw& draw) override {
        const gpu::Kernel kernel = shaders_.kernel_or_clear(draw);
        if (!kernel) return;
        const evidence::DistanceSettings& settings = draw.claim.distance;
        const auto declared = std::ranges::find(draw.frame.resources, settings.texture, &evidence::Resource::key);
        const Resident* data = settings.texture.empty() ? nullptr : &draw.residents.update(*declared);
        const bool has_data = data != nullptr && data->texels;
        run_in_scene(device_, kernel, draw, draw.view.pixels(), has_data ? data->texels : draw.bindings.no_data,
                     ComputeConstants{settings.values, has_data ? data->extent : evidence::Extent{},
                                      static_cast<float>(draw.frame.time_s)});
    }

private:
    gpu::Device& device_;
    ClientShaders shaders_;
};

}  // namespace

std::unique_ptr<Lowering> make_compute_lowering(gpu::Device& device, ClientShaderSetup setup) {
    return std::make_unique<ComputeLowering>(device, std::move(setup));
}

}  // namespace fieldloom::render
