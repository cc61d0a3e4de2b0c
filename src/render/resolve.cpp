#include "fieldloom/render/resolve.hpp"

#include "spirv/compose.h"
#include "spirv/fold.h"
#include "spirv/gather.h"
#include "spirv/glow.h"
#include "spirv/resolve.h"
#include "spirv/tone_map.h"

namespace fieldloom::render {
namespace {

constexpr gpu::Grid row_of_blocks{64, 1};      // Long rows let a CPU prefetch.
constexpr float glow_kept_by_a_level = 0.45F;  // The rest comes from the wider levels.

gpu::Grid blocks_of(const View& view, std::size_t level = 0) {
    const glm::uvec2 blocks = ((view.padded_size() / 4U - 1U) >> static_cast<std::uint32_t>(level)) + 1U;
    return {blocks.x, blocks.y};
}

}  // namespace

Resolve::Resolve(gpu::Device& device) : device_(device) {
    using enum gpu::Slot;
    fold_ = device.create_kernel({fold_spirv, {uniform_buffer, storage_image, storage_image}});
    for (std::uint32_t layers = 0; layers <= most_layers; ++layers) {
        compose_[layers] = device.create_kernel(
            {compose_spirv, {uniform_buffer, storage_image, storage_image, storage_image}, row_of_blocks, {layers}});
        gather_[layers] = device.create_kernel(
            {.spirv = gather_spirv,
             .slots = {uniform_buffer, storage_image, storage_image, storage_image, storage_image, storage_image},
             .constants = {layers}});
    }
    resolve_ = device.create_kernel({resolve_spirv,
                                     {uniform_buffer, texel_buffer, storage_image, storage_image, storage_image,
                                      storage_image, storage_image, storage_image, storage_image}});
    glow_ = device.create_kernel({glow_spirv, {sampled_image, storage_image}});
    for (std::uint32_t layout = 0; layout < tone_map_.size(); ++layout) {
        tone_map_[layout] = device.create_kernel(
            {tone_map_spirv, {uniform_buffer, storage_buffer, storage_image, sampled_image}, row_of_blocks, {layout}});
    }
}

void Resolve::fold(const View& view) {
    const Targets& targets = view.targets();
    device_.barrier();
    device_.dispatch(fold_, view.pixels(), {targets.constants, targets.candidates, targets.identities}, most_layers);
}

void Resolve::merge_reservoirs(const View& view, const Changes& changes) {
    const Targets& targets = view.targets();
    device_.dispatch(
        gather_[view.layers()], view.pixels(),
        {targets.constants, targets.candidates, targets.identities, targets.samples, targets.motions, targets.radiance},
        std::uint32_t{view.layering().draws > most_layers});
    device_.barrier();
    const auto& [before, now] = targets.history;
    device_.dispatch(resolve_, view.pixels(),
                     {targets.constants, targets.noise, targets.samples, targets.motions, before.light, before.identity,
                      now.light, now.identity, targets.radiance},
                     changes);
    blur(targets.radiance, view, 0, 0, 1);
}

void Resolve::record(View& view, const Changes& changes) {
    const Targets& targets = view.targets();
    device_.barrier();
    if (view.uses_history()) {
        merge_reservoirs(view, changes);
    } else {
        device_.dispatch(compose_[view.layers()], blocks_of(view),
                         {targets.constants, targets.candidates, targets.radiance, targets.glow.front()}, 0);
    }
    view.meter().end_resolve();
    spread_glow(view);
    device_.barrier();
    device_.dispatch(tone_map_.at(static_cast<std::size_t>(view.setup().layout)), blocks_of(view),
                     {targets.constants, targets.picture, targets.radiance, targets.glow.front()}, view.setup().glow);
    view.meter().end_post();
}

void Resolve::blur(const gpu::Image& source, const View& view, std::size_t level, float kept, float spread) {
    device_.barrier();
    device_.dispatch(glow_, blocks_of(view, level), {source, view.targets().glow[level]}, glm::vec2(kept, spread));
}

void Resolve::spread_glow(const View& view) {
    constexpr float spread = 0.75F;
    const std::vector<gpu::Image>& levels = view.targets().glow;
    for (std::size_t level = 1; level < levels.size(); ++level) blur(levels[level - 1], view, level, 0, spread);
    for (std::size_t level = levels.size() - 1; level > 0; --level) {
        blur(levels[level], view, level - 1, glow_kept_by_a_level, spread);
    }
}

}  // namespace fieldloom::render
