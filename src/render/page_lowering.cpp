// A surface page as ground of that height, as the body inside its outline, or as the colour of a sheet.
#include <glm/common.hpp>

#include "fieldloom/render/rasteriser.hpp"
#include "spirv/image.h"
#include "spirv/level_set.h"
#include "spirv/terrain.h"

namespace fieldloom::render {
namespace {

constexpr std::uint32_t most_nodes_a_side = 1536;  // As vertices, they fit the smallest buffer that Vulkan allows.

class PageLowering final : public Lowering {
public:
    explicit PageLowering(gpu::Device& device)
        : device_(device),
          terrain_(device.create_kernel({terrain_spirv, scene_slots({gpu::Slot::storage_buffer}), {64, 1}})),
          outline_(device.create_kernel({level_set_spirv, scene_slots()})),
          image_(device.create_kernel({image_spirv, scene_slots()})) {}

    void record(const Draw& draw) override {
        if (draw.claim.encoding == evidence::Encoding::height) return record_ground(draw);
        if (draw.claim.encoding == evidence::Encoding::image) return record_image(draw);
        run_in_scene(device_, outline_, draw, draw.view.pixels(), draw.resource.texels, 0);
    }

private:
    void record_image(const Draw& draw) {
        const evidence::Resource& page = draw.frame.resources[draw.packets.front().resource];
        const bool has_numbers = page.format == evidence::Format::float32 || page.format == evidence::Format::gray8;
        const bool is_heat_map = has_numbers && !draw.claim.material.ramp.empty();
        const bool is_packed = page.residency != evidence::Residency::shared_gpu;
        const std::size_t row_texels = is_packed ? page.extent.width : page.row_bytes() / texel_bytes(page.format);
        run_in_scene(device_, image_, draw, draw.view.pixels(),
                     is_heat_map ? draw.resource.texels : draw.bindings.no_data,
                     static_cast<std::uint32_t>(is_heat_map ? row_texels : 0));
    }

    void record_ground(const Draw& draw) {
        const glm::uvec2 texels(draw.resource.extent.width, draw.resource.extent.height);
        const glm::uvec2 cells = (glm::min(texels, most_nodes_a_side) - 1U) >> draw.packets.front().coarseness;
        const glm::uvec2 nodes = glm::max(cells, 1U) + 1U;
        vertices_.reserve(device_, sizeof(evidence::Vertex) * nodes.x * nodes.y);
        run_in_scene(device_, terrain_, draw, gpu::Grid{nodes.x, nodes.y}, draw.resource.texels, nodes,
                     vertices_.buffer);
        rasteriser_.record(draw, vertices_.buffer, grid_triangles(nodes.x, nodes.y));
    }

    gpu::Device& device_;
    gpu::Kernel terrain_;
    gpu::Kernel outline_;
    gpu::Kernel image_;
    Rasteriser rasteriser_{device_, Rasteriser::Shape::triangle};
    Scratch vertices_{gpu::Format::rgba32_float};
};

}  // namespace

std::unique_ptr<Lowering> make_page_lowering(gpu::Device& device) {
    return std::make_unique<PageLowering>(device);
}

}  // namespace fieldloom::render
