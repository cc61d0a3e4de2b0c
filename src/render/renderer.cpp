#include "fieldloom/render/renderer.hpp"

#include <algorithm>

namespace fieldloom::render {

Renderer::Renderer(gpu::Device& device) : device_(device), residents_(device), resolve_(device) {
    for (const auto make : {make_tube_lowering, make_label_lowering, make_camera_lowering}) {
        offers_.push_back(lowerings_.emplace_back(make(device))->offer());
    }
}

void Renderer::record(const evidence::Frame& frame, const evidence::Plan& plan, View& view) {
    const auto count = [&](Stage stage) {
        return static_cast<std::uint32_t>(std::ranges::count_if(
            plan.packets, [&](const evidence::Packet& packet) { return lowerings_[packet.offer]->stage() == stage; }));
    };
    const std::uint32_t layers = count(Stage::scene);
    view.begin_frame(layers, count(Stage::backdrop) > 0);
    record_stage(Stage::scene, frame, plan, view);
    resolve_.record(view, layers);
    record_stage(Stage::backdrop, frame, plan, view);
    record_stage(Stage::overlay, frame, plan, view);
}

void Renderer::record_stage(Stage stage, const evidence::Frame& frame, const evidence::Plan& plan, const View& view) {
    std::uint32_t layer = 0;
    for (const evidence::Packet& packet : plan.packets) {
        Lowering& lowering = *lowerings_[packet.offer];
        if (lowering.stage() != stage) continue;
        const Resident& resident = residents_.update(frame.resources[packet.resource]);
        device_.barrier();
        lowering.record({frame.claims[packet.claim], resident, view, layer++});
    }
}

}  // namespace fieldloom::render
