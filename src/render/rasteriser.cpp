#include "fieldloom/render/rasteriser.hpp"

#include <algorithm>
#include <array>

#include "spirv/splats_cull.h"
#include "spirv/splats_large.h"
#include "spirv/splats_shade.h"
#include "spirv/splats_small.h"
#include "spirv/triangles_cull.h"
#include "spirv/triangles_large.h"
#include "spirv/triangles_shade.h"
#include "spirv/triangles_small.h"

namespace fieldloom::render {
namespace {

constexpr std::uint32_t room_for_blocks = 1U << 20U;
constexpr std::uint32_t longest_row = 1U << 16U;

}  // namespace

Rasteriser::Rasteriser(gpu::Device& device, Shape shape) : device_(device) {
    using Spirv = std::span<const std::uint32_t>;
    const auto kernel = [&](Spirv of_triangles, Spirv of_splats, gpu::Grid group) {
        using enum gpu::Slot;
        return device.create_kernel({shape == Shape::triangle ? of_triangles : of_splats,
                                     scene_slots({texel_buffer, storage_buffer, storage_buffer, storage_buffer}),
                                     group});
    };
    cull_ = kernel(triangles_cull_spirv, splats_cull_spirv, {64, 1});
    small_ = kernel(triangles_small_spirv, splats_small_spirv, {64, 1});
    large_ = kernel(triangles_large_spirv, splats_large_spirv, {8, 4});
    shade_ = kernel(triangles_shade_spirv, splats_shade_spirv, {8, 8});
    const std::array<IndirectDraw, 2> none;
    no_draws_ = device.create_buffer({sizeof(none)});
    draws_ = device.create_buffer({sizeof(none)});
    device.upload(no_draws_, 0, std::as_bytes(std::span(none)));
}

void Rasteriser::record(const Draw& draw, const gpu::Buffer& data, Primitives primitives) {
    const gpu::Grid pixels = draw.view.pixels();
    primitives.block_room = room_for_blocks;
    const std::size_t bytes_a_sample = sizeof(std::uint64_t) * pixels.width * pixels.height;
    if (bytes_a_sample * primitives.samples > device_.limits().buffer_bytes) primitives.samples = 1;
    visibility_.fill(device_, bytes_a_sample * primitives.samples, ~0U);
    work_.reserve(device_, sizeof(std::uint32_t) * (primitives.count + std::size_t{2} * room_for_blocks));
    device_.copy(no_draws_, draws_);
    const gpu::Buffer& indices = draw.resource.indices ? draw.resource.indices : no_draws_;
    const auto run = [&](const gpu::Kernel& kernel, auto grid) {
        run_in_scene(device_, kernel, draw, grid, data, primitives, indices, visibility_.buffer, draws_, work_.buffer);
    };
    run(cull_, gpu::Grid{std::min(primitives.count, longest_row), (primitives.count + longest_row - 1) / longest_row});
    run(small_, gpu::IndirectGrid{draws_});
    run(large_, gpu::IndirectGrid{draws_, sizeof(IndirectDraw)});
    run(shade_, pixels);
}

}  // namespace fieldloom::render
