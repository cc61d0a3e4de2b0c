#include "fieldloom/render/resolve.hpp"

namespace fieldloom::render {
namespace {

constexpr std::uint32_t resolve_spirv[] = {
#include "resolve.comp.inc"
};
constexpr std::uint32_t glow_spirv[] = {
#include "glow.comp.inc"
};
constexpr std::uint32_t tone_map_spirv[] = {
#include "tone_map.comp.inc"
};
constexpr std::uint32_t tone_map_bgra_spirv[] = {
#include "tone_map_bgra.comp.inc"
};

constexpr gpu::Grid row_of_blocks{64, 1};      // Long rows let a CPU prefetch.
constexpr float glow_kept_by_a_level = 0.45F;  // The rest comes from the wider levels.

gpu::Grid blocks_of(const View& view, std::size_t level = 0) {
    const glm::uvec2 blocks = ((view.padded_size() / 4U - 1U) >> static_cast<std::uint32_t>(level)) + 1U;
    return {blocks.x, blocks.y};
}

}  // namespace

Resolve::Resolve(gpu::Device& device) : device_(device) {
    using enum gpu::Slot;
    resolve_ = device.create_kernel(
        {resolve_spirv, {uniform_buffer, storage_image, storage_image, storage_image}, row_of_blocks});
    glow_ = device.create_kernel({glow_spirv, {sampled_image, storage_image}});
    tone_map_ = device.create_kernel(
        {tone_map_spirv, {uniform_buffer, storage_buffer, storage_image, sampled_image}, row_of_blocks});
    tone_map_bgra_ = device.create_kernel(
        {tone_map_bgra_spirv, {uniform_buffer, storage_buffer, storage_image, sampled_image}, row_of_blocks});
}

void Resolve::record(const View& view, std::uint32_t layers) {
    const Targets& targets = view.targets();
    device_.barrier();
    device_.dispatch(resolve_, blocks_of(view),
                     {targets.constants, targets.candidates, targets.radiance, targets.glow.front()}, layers);
    spread_glow(view);
    device_.barrier();
    const bool is_bgra = view.setup().layout == PictureLayout::bgra;
    device_.dispatch(is_bgra ? tone_map_bgra_ : tone_map_,
                     is_bgra ? gpu::Grid{view.setup().width, view.setup().height} : blocks_of(view),
                     {targets.constants, targets.picture, targets.radiance, targets.glow.front()}, view.setup().glow);
}

void Resolve::spread_glow(const View& view) {
    const std::vector<gpu::Image>& levels = view.targets().glow;
    const auto blur = [&](std::size_t from, std::size_t to, float kept) {
        device_.barrier();
        device_.dispatch(glow_, blocks_of(view, to), {levels[from], levels[to]}, kept);
    };
    for (std::size_t level = 1; level < levels.size(); ++level) blur(level - 1, level, 0);
    for (std::size_t level = levels.size() - 1; level > 0; --level) blur(level, level - 1, glow_kept_by_a_level);
}

}  // namespace fieldloom::render
