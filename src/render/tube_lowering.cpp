// Tubes are drawn in two compute passes, which find their exact coverage of each pixel. shaders/tube.glsl describes the
// data between the passes.
#include <fmt/core.h>

#include "fieldloom/core/error.hpp"
#include "fieldloom/render/lanes.hpp"
#include "fieldloom/render/scratch.hpp"

namespace fieldloom::render {
namespace {

constexpr std::uint32_t tube_trace_spirv[] = {
#include "tube_trace.comp.inc"
};
constexpr std::uint32_t tube_draw_spirv[] = {
#include "tube_draw.comp.inc"
};
constexpr std::uint32_t tube_draw_ramp_spirv[] = {
#include "tube_draw_ramp.comp.inc"
};

constexpr std::uint32_t tile_side = 8;
constexpr float widest_segment_px = 2.8F;

class TubeLowering final : public Lowering {
public:
    explicit TubeLowering(gpu::Device& device) : device_(device) {
        using enum gpu::Slot;
        trace_ = device.create_kernel(
            {tube_trace_spirv, scene_slots({storage_buffer, storage_buffer, storage_buffer}), {64, 1}});
        const std::vector slots = scene_slots({texel_buffer, texel_buffer, texel_buffer});
        draw_ = device.create_kernel({tube_draw_spirv, slots, {16, 4}});
        draw_with_ramp_ = device.create_kernel({tube_draw_ramp_spirv, slots, {16, 4}});
    }

    Sampling sampling() const override { return Sampling::filtered; }

    void record(const Draw& draw) override {
        const LaneConstants lanes = lane_constants(draw, widest_segment_px);
        const std::size_t ages = draw.resource.extent.depth;
        const glm::uvec2 size = draw.view.padded_size();
        const glm::uvec2 tile_grid = (size + tile_side - 1U) / tile_side;
        const std::size_t tiles = std::size_t{tile_grid.x} * tile_grid.y;
        const std::size_t range_bytes = 2 * sizeof(std::uint32_t) * tiles;
        if (const std::size_t most_ages = device_.limits().buffer_bytes / range_bytes; ages > most_ages) {
            throw core::BadInput(fmt::format(
                "the claim '{}' has {} ages, but this device draws at most {} as tubes in a picture of this size",
                draw.claim.id, ages, most_ages));
        }

        points_.reserve(device_, 4 * sizeof(float) * lane_points(draw, lanes) * lanes.shown * ages);
        masks_.fill(device_, sizeof(std::uint32_t) * tiles * ((ages + 31) / 32), 0);
        ranges_.fill(device_, range_bytes * ages, 0);
        run_on_lanes(device_, trace_, draw, lanes, points_.buffer, masks_.buffer, ranges_.buffer);
        run_in_scene(device_, draw.claim.material.ramp.empty() ? draw_ : draw_with_ramp_, draw,
                     gpu::Grid{size.x / 2, size.y / 2}, draw.resource.texels, lanes, points_.buffer, masks_.buffer,
                     ranges_.buffer);
    }

private:
    gpu::Device& device_;
    gpu::Kernel trace_;
    gpu::Kernel draw_;
    gpu::Kernel draw_with_ramp_;
    Scratch points_{gpu::Format::rgba32_float};
    Scratch masks_{gpu::Format::r32_uint};
    Scratch ranges_{gpu::Format::rg32_uint};
};

}  // namespace

std::unique_ptr<Lowering> make_tube_lowering(gpu::Device& device) {
    return std::make_unique<TubeLowering>(device);
}

}  // namespace fieldloom::render
