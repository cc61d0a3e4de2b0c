// A sheet through the curves of each lane of a rolling texture.
#include "fieldloom/render/lanes.hpp"
#include "fieldloom/render/rasteriser.hpp"
#include "spirv/sheet.h"

namespace fieldloom::render {
namespace {

constexpr float widest_triangle_px = 4;

class GeneratedMeshLowering final : public Lowering {
public:
    explicit GeneratedMeshLowering(gpu::Device& device)
        : device_(device),
          generate_(device.create_kernel({sheet_spirv, scene_slots({gpu::Slot::storage_buffer}), {64, 1}})) {}

    void record(const Draw& draw) override {
        const LaneConstants lanes = lane_constants(draw, widest_triangle_px);
        Primitives triangles = grid_triangles(lane_points(draw, lanes), draw.resource.extent.depth, lanes.shown);
        triangles.first_lane = lanes.first_lane;
        // The newest ages have no history to smooth them.
        triangles.samples = draw.packets.front().coarseness == 0 ? 4 : 1;
        vertices_.reserve(device_, sizeof(evidence::Vertex) * triangles.columns * triangles.rows * lanes.shown);
        run_on_lanes(device_, generate_, draw, lanes, vertices_.buffer);
        rasteriser_.record(draw, vertices_.buffer, triangles);
    }

private:
    gpu::Device& device_;
    gpu::Kernel generate_;
    Rasteriser rasteriser_{device_, Rasteriser::Shape::triangle};
    Scratch vertices_{gpu::Format::rgba32_float};
};

}  // namespace

std::unique_ptr<Lowering> make_generated_mesh_lowering(gpu::Device& device) {
    return std::make_unique<GeneratedMeshLowering>(device);
}

}  // namespace fieldloom::render
