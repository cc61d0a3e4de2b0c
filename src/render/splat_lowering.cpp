// The splats of a buffer, or one for each sample of a rolling texture.
#include <algorithm>
#include <glm/geometric.hpp>

#include "fieldloom/render/lanes.hpp"
#include "fieldloom/render/rasteriser.hpp"
#include "spirv/lane_splats.h"

namespace fieldloom::render {
namespace {

class SplatLowering final : public Lowering {
public:
    explicit SplatLowering(gpu::Device& device)
        : device_(device),
          generate_(device.create_kernel({lane_splats_spirv, scene_slots({gpu::Slot::storage_buffer}), {64, 1}})) {}

    void record(const Draw& draw) override {
        const evidence::Resource& resource = draw.frame.resources[draw.packets.front().resource];
        if (resource.kind == evidence::ResourceKind::rolling_texture) return record_lanes(draw);
        // Splats stay round in a box that stretches them unevenly.
        const glm::mat3 stretch = own_to_world(draw.claim, resource);
        const float scale = std::max({glm::length(stretch[0]), glm::length(stretch[1]), glm::length(stretch[2])});
        rasteriser_.record(draw, draw.resource.texels, {.count = resource.extent.width, .radius_scale = scale});
    }

private:
    void record_lanes(const Draw& draw) {
        LaneConstants lanes = lane_constants(draw, 1);
        lanes.subdivisions = 1;
        const evidence::Extent extent = draw.resource.extent;
        // A Gaussian looks as wide as a tube of half its radius.
        const Primitives splats{extent.width * extent.depth * lanes.shown, extent.width, extent.depth, lanes.first_lane,
                                2};
        splats_.reserve(device_, sizeof(evidence::Splat) * splats.count);
        run_on_lanes(device_, generate_, draw, lanes, splats_.buffer);
        rasteriser_.record(draw, splats_.buffer, splats);
    }

    gpu::Device& device_;
    gpu::Kernel generate_;
    Rasteriser rasteriser_{device_, Rasteriser::Shape::splat};
    Scratch splats_{gpu::Format::rgba32_float};
};

}  // namespace

std::unique_ptr<Lowering> make_splat_lowering(gpu::Device& device) {
    return std::make_unique<SplatLowering>(device);
}

}  // namespace fieldloom::render
