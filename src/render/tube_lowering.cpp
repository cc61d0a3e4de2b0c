// Tubes are drawn in compute passes that find their exact coverage of each pixel. shaders/tube.glsl describes the data
// between the passes.
#include "fieldloom/render/lanes.hpp"
#include "fieldloom/render/scratch.hpp"
#include "spirv/tube_draw.h"
#include "spirv/tube_tiles.h"
#include "spirv/tube_trace.h"

namespace fieldloom::render {
namespace {

constexpr float widest_segment_px = 2.8F;
constexpr std::uint32_t tiles_a_group = 4;

class TubeLowering final : public Lowering {
public:
    explicit TubeLowering(gpu::Device& device) : device_(device), draws_(device.create_buffer({sizeof(IndirectDraw)})) {
        using enum gpu::Slot;
        trace_ = device.create_kernel(
            {tube_trace_spirv, scene_slots({storage_buffer, storage_buffer, storage_buffer}), {64, 1}});
        list_tiles_ = device.create_kernel(
            {tube_tiles_spirv, scene_slots({texel_buffer, storage_buffer, storage_buffer}), {8, 1}});
        const std::vector slots = scene_slots({texel_buffer, texel_buffer, texel_buffer, texel_buffer});
        for (const bool has_ramp : {false, true}) {
            for (const bool has_geometry : {false, true}) {
                draw_[has_ramp][has_geometry] =
                    device.create_kernel({tube_draw_spirv, slots, {64, 1}, {has_ramp, has_geometry}});
            }
        }
    }

    Sampling sampling() const override { return Sampling::filtered; }

    void record(const Draw& draw) override {
        const LaneConstants lanes = lane_constants(draw, widest_segment_px);
        const std::size_t ages = draw.resource.extent.depth;
        const glm::uvec2 tile_grid = draw.view.tiles();
        const std::size_t tiles = std::size_t{tile_grid.x} * tile_grid.y;
        const std::uint32_t groups_a_row = (tile_grid.x + tiles_a_group - 1) / tiles_a_group;
        const IndirectDraw none{{groups_a_row, 0, 1}};
        device_.upload(draws_, 0, std::as_bytes(std::span(&none, 1)));
        points_.reserve(device_, 4 * sizeof(float) * lane_points(draw, lanes) * lanes.shown * ages);
        masks_.fill(device_, sizeof(std::uint32_t) * tiles * ((ages + 31) / 32), 0);
        ranges_.fill(device_, 2 * sizeof(std::uint32_t) * tiles * ages, 0);
        touched_.fill(device_, sizeof(std::uint32_t) * tiles_a_group * groups_a_row * tile_grid.y, ~0U);

        const gpu::Buffer& ring = draw.resource.texels;
        run_on_lanes(device_, trace_, draw, lanes, points_.buffer, masks_.buffer, ranges_.buffer);
        run_in_scene(device_, list_tiles_, draw, gpu::Grid{tile_grid.x, tile_grid.y}, ring, lanes, masks_.buffer,
                     draws_, touched_.buffer);
        run_in_scene(device_, draw_[!draw.claim.material.ramp.empty()][draw.view.needs_geometry()], draw,
                     gpu::IndirectGrid{draws_}, ring, lanes, points_.buffer, masks_.buffer, ranges_.buffer,
                     touched_.buffer);
    }

private:
    gpu::Device& device_;
    gpu::Kernel trace_;
    gpu::Kernel list_tiles_;
    std::array<std::array<gpu::Kernel, 2>, 2> draw_;  ///< By its specialisation constants.
    gpu::Buffer draws_;
    Scratch points_{gpu::Format::rgba32_float};
    Scratch masks_{gpu::Format::r32_uint};
    Scratch ranges_{gpu::Format::rg32_uint};
    Scratch touched_{gpu::Format::r32_uint};
};

}  // namespace

std::unique_ptr<Lowering> make_tube_lowering(gpu::Device& device) {
    return std::make_unique<TubeLowering>(device);
}

}  // namespace fieldloom::render
