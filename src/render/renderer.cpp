#include "fieldloom/render/renderer.hpp"

#include <algorithm>
#include <utility>

namespace fieldloom::render {

Renderer::Renderer(gpu::Device& device) : device_(device), residents_(device), resolve_(device) {
    for (const auto make : {make_tube_lowering, make_label_lowering, make_camera_lowering, make_grid_lowering})
        add(make(device));
}

void Renderer::add(std::unique_ptr<Lowering> lowering) {
    offers_.push_back(lowerings_.emplace_back(std::move(lowering))->offer());
}

void Renderer::record(const evidence::Frame& frame, const evidence::Plan& plan, View& view) {
    gather(frame, plan);
    const auto count = [&](Stage stage) {
        return static_cast<std::uint32_t>(std::ranges::count_if(
            draws_, [&](const auto& packets) { return lowerings_[packets.front().offer]->stage() == stage; }));
    };
    const std::uint32_t layers = count(Stage::scene);
    view.begin_frame(layers, count(Stage::backdrop) > 0);
    record_stage(Stage::scene, frame, view);
    resolve_.record(view, layers);
    record_stage(Stage::backdrop, frame, view);
    record_stage(Stage::overlay, frame, view);
}

void Renderer::gather(const evidence::Frame& frame, const evidence::Plan& plan) {
    const auto draw_of = [&](const evidence::Packet& packet) {
        return lowerings_[packet.offer]->joins_claims() ? std::pair(packet.offer + 1, packet.resource)
                                                        : std::pair(0U, packet.claim);
    };
    packets_ = plan.packets;
    std::ranges::sort(packets_, {}, [&](const evidence::Packet& packet) {
        return std::pair(draw_of(packet), frame.claims[packet.claim].id);
    });
    draws_.clear();
    for (auto first = packets_.begin(); first != packets_.end();) {
        const auto end = std::ranges::upper_bound(first, packets_.end(), draw_of(*first), {}, draw_of);
        draws_.emplace_back(first, end);
        first = end;
    }
}

void Renderer::record_stage(Stage stage, const evidence::Frame& frame, const View& view) {
    std::uint32_t layer = 0;
    for (const std::span<const evidence::Packet> packets : draws_) {
        const evidence::Packet& first = packets.front();
        Lowering& lowering = *lowerings_[first.offer];
        if (lowering.stage() != stage) continue;
        const Resident& resident = residents_.update(frame.resources[first.resource]);
        device_.barrier();
        lowering.record({frame.claims[first.claim], resident, view, layer++, frame, residents_, packets});
    }
}

}  // namespace fieldloom::render
