// Tubes are drawn in two compute passes and not rasterised: their triangles would be a pixel or two wide, which
// lavapipe and data-centre GPUs both draw slowly. shaders/tube.glsl describes the data between the passes.
#include <algorithm>
#include <cmath>

#include "fieldloom/evidence/lane_box.hpp"
#include "fieldloom/render/lowering.hpp"

namespace fieldloom::render {
namespace {

constexpr std::uint32_t trace_spirv[] = {
#include "tube_trace.comp.inc"
};
constexpr std::uint32_t draw_spirv[] = {
#include "tube_draw.comp.inc"
};

constexpr std::uint32_t tile_side = 8;
constexpr float widest_segment_px = 2.5F;
constexpr float most_subdivisions = 8;

struct TubeConstants {
    glm::vec3 lane_low;
    std::uint32_t lane;
    glm::vec3 lane_size;
    std::uint32_t lanes;
    glm::vec3 tint;
    std::uint32_t bins;
    std::uint32_t ages;
    std::uint32_t newest_slot;
    std::uint32_t subdivisions;
    std::uint32_t nearest_age;
    float radius;
    float full_scale;
    float power;
    float scroll;
    std::uint32_t field;
    std::uint32_t layer;
};

/// Enough to hide the joints in the newest row.
std::uint32_t subdivisions_for(const Draw& draw, const evidence::Box& lane) {
    const ViewSetup& view = draw.view.setup();
    const glm::vec3 front = draw.claim.center + glm::vec3(0, 0, draw.claim.size.z / 2);
    const float distance = std::max(glm::distance(front, view.camera.position), lane.size.x / 100);
    const float lane_px = lane.size.x * view.camera.focal_length() * static_cast<float>(view.height) / distance;
    const float bin_px = lane_px / static_cast<float>(draw.resource.extent.width);
    return static_cast<std::uint32_t>(std::clamp(std::ceil(bin_px / widest_segment_px), 1.0F, most_subdivisions));
}

TubeConstants constants_for(const Draw& draw) {
    const evidence::Claim& claim = draw.claim;
    const evidence::TubeSettings tube = claim.tube.value_or(evidence::TubeSettings{});
    const auto [bins, lanes, ages] = draw.resource.extent;
    const evidence::Box lane = evidence::lane_box(claim, lanes, 0);
    const float age_step = claim.size.z / static_cast<float>(ages);
    const float eye_age = (lane.low.z + lane.size.z - draw.view.setup().camera.position.z) / age_step;
    return {.lane_size = lane.size,
            .lanes = lanes,
            .tint = claim.color * tube.emission,
            .bins = bins,
            .ages = ages,
            .newest_slot = draw.resource.newest_slot(),
            .subdivisions = subdivisions_for(draw, lane),
            .nearest_age = static_cast<std::uint32_t>(std::clamp(eye_age + 0.5F, 0.0F, static_cast<float>(ages - 1))),
            .radius = tube.radius,
            .full_scale = tube.full_scale,
            .power = tube.power,
            .scroll = static_cast<float>(draw.resource.versions_gained) * age_step,
            .field = evidence::field_id(claim.id),
            .layer = draw.layer};
}

/// A buffer that grows to the largest size asked of it.
struct Scratch {
    gpu::Format texels;
    gpu::Buffer buffer;
    std::size_t bytes = 0;

    void reserve(gpu::Device& device, std::size_t needed) {
        if (needed <= bytes) return;
        buffer = device.create_buffer({needed, texels});
        bytes = needed;
    }

    void clear(gpu::Device& device, std::size_t needed) {
        reserve(device, needed);
        device.fill(buffer, 0, 0, needed);
    }
};

class TubeLowering final : public Lowering {
public:
    explicit TubeLowering(gpu::Device& device) : device_(device) {
        using enum gpu::Slot;
        trace_ = device.create_kernel(
            {trace_spirv, {uniform_buffer, texel_buffer, storage_buffer, storage_buffer, storage_buffer}, {64, 1}});
        draw_ = device.create_kernel(
            {draw_spirv,
             {uniform_buffer, texel_buffer, texel_buffer, texel_buffer, storage_image, storage_image},
             {16, 4}});
    }

    evidence::Offer offer() const override {
        return {"tubes", evidence::Encoding::tube, evidence::ResourceKind::rolling_texture, evidence::Format::float32};
    }

    Stage stage() const override { return Stage::scene; }

    void record(const Draw& draw) override {
        TubeConstants constants = constants_for(draw);
        const Targets& targets = draw.view.targets();
        const glm::uvec2 size = draw.view.padded_size();
        const glm::uvec2 tile_grid = (size + tile_side - 1U) / tile_side;
        const std::size_t tiles = std::size_t{tile_grid.x} * tile_grid.y;
        const std::uint32_t lane_points = (constants.bins - 1) * constants.subdivisions + 1;

        points_.reserve(device_, 4 * sizeof(float) * lane_points * constants.lanes * constants.ages);
        masks_.clear(device_, sizeof(std::uint32_t) * tiles * ((constants.ages + 31) / 32));
        ranges_.clear(device_, 2 * sizeof(std::uint32_t) * tiles * constants.ages);
        for (constants.lane = 0; constants.lane < constants.lanes; ++constants.lane) {
            constants.lane_low = evidence::lane_box(draw.claim, constants.lanes, constants.lane).low;
            device_.barrier();
            device_.dispatch(trace_, {lane_points, constants.ages},
                             {targets.constants, draw.resource.texels, points_.buffer, masks_.buffer, ranges_.buffer},
                             constants);
        }
        device_.barrier();
        device_.dispatch(
            draw_, {size.x / 2, size.y / 2},
            {targets.constants, points_.buffer, masks_.buffer, ranges_.buffer, targets.candidates, targets.identities},
            constants);
    }

private:
    gpu::Device& device_;
    gpu::Kernel trace_;
    gpu::Kernel draw_;
    Scratch points_{gpu::Format::rgba32_float};
    Scratch masks_{gpu::Format::r32_uint};
    Scratch ranges_{gpu::Format::rg32_uint};
};

}  // namespace

std::unique_ptr<Lowering> make_tube_lowering(gpu::Device& device) {
    return std::make_unique<TubeLowering>(device);
}

}  // namespace fieldloom::render
