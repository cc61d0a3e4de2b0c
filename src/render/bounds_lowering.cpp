// The debug overlay: the edges of a box, over the finished picture.
#include <algorithm>
#include <array>

#include "fieldloom/render/scene_kernel.hpp"
#include "spirv/bounds.h"
#include "spirv/bounds_bgra.h"

namespace fieldloom::render {
namespace {

constexpr float nearest_depth = 1e-2F;
constexpr float rows_a_half_width = 1080;

using Edges = std::array<glm::vec4, 12>;

struct BoundsConstants {
    glm::vec3 color;
    std::uint32_t edge_count;
    glm::ivec2 corner;
    float half_width_px;
};

/// Puts on the screen the parts of the edges that lie before the eye, and says how many there are.
std::uint32_t project_edges(const Draw& draw, Edges& edges) {
    const glm::mat4 to_world = box_to_world(draw.claim);
    const auto corner_at = [&](unsigned bits) {
        return glm::vec3(to_world * glm::vec4(glm::vec3(bits & 1U, bits >> 1U & 1U, bits >> 2U) - 0.5F, 1));
    };
    const auto depth_of = [&](glm::vec3 point) { return draw.view.project(point).z; };
    std::uint32_t count = 0;
    for (unsigned corner = 0; corner < 8; ++corner) {
        for (const unsigned axis : {1U, 2U, 4U}) {
            if ((corner & axis) != 0) continue;
            glm::vec3 near = corner_at(corner);
            glm::vec3 far = corner_at(corner | axis);
            if (depth_of(near) > depth_of(far)) std::swap(near, far);
            if (depth_of(far) <= nearest_depth) continue;
            const float hidden = nearest_depth - depth_of(near);
            if (hidden > 0) near += (far - near) * (hidden / (depth_of(far) - depth_of(near)));
            edges.at(count++) = {glm::vec2(draw.view.project(far)), glm::vec2(draw.view.project(near))};
        }
    }
    return count;
}

class BoundsLowering final : public Lowering {
public:
    explicit BoundsLowering(gpu::Device& device) : device_(device) {
        using enum gpu::Slot;
        const std::vector slots{uniform_buffer, storage_buffer, texel_buffer};
        kernel_ = device.create_kernel({bounds_spirv, slots});
        bgra_kernel_ = device.create_kernel({bounds_bgra_spirv, slots});
        edges_ = device.create_buffer({sizeof(Edges), gpu::Format::rgba32_float});
    }

    Stage stage(evidence::Encoding /*encoding*/) const override { return Stage::overlay; }

    void record(const Draw& draw) override {
        Edges edges{};
        const std::uint32_t count = project_edges(draw, edges);
        device_.upload(edges_, 0, std::as_bytes(std::span(edges)));
        device_.barrier();
        const gpu::Grid pixels = draw.view.pixels();
        const bool is_bgra = draw.view.setup().layout == PictureLayout::bgra;
        device_.dispatch(
            is_bgra ? bgra_kernel_ : kernel_, is_bgra ? pixels : gpu::Grid{pixels.width / 4, pixels.height / 2},
            {draw.view.targets().constants, draw.view.targets().picture, edges_},
            BoundsConstants{
                draw.claim.color, count, {}, std::max(0.5F, static_cast<float>(pixels.height) / rows_a_half_width)});
    }

private:
    gpu::Device& device_;
    gpu::Kernel kernel_;
    gpu::Kernel bgra_kernel_;
    gpu::Buffer edges_;
};

}  // namespace

std::unique_ptr<Lowering> make_bounds_lowering(gpu::Device& device) {
    return std::make_unique<BoundsLowering>(device);
}

}  // namespace fieldloom::render
