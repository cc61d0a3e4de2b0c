#include "fieldloom/host/frame_loop.hpp"

#include <algorithm>
#include <chrono>

namespace fieldloom::host {

FrameLoop::FrameLoop(gpu::DeviceSetup device) : device_(std::move(device)) {}

render::View& FrameLoop::add_view(const render::ViewSetup& setup, std::vector<Sink> sinks) {
    return outputs_.emplace_back(Output{{device_, setup}, std::move(sinks)}).view;
}

void FrameLoop::draw(Tally& tally) {
    const std::span<const evidence::Offer> offers = renderer_.offers();
    renderer_.begin_frame(frame_);
    for (Output& output : outputs_) {
        const render::ViewSetup& setup = output.view.setup();
        output.plan = &output.planner.plan(
            frame_, offers, {setup.filter, setup.budget, renderer_.capacity(output.view), &output.costs});
        const evidence::Plan& plan = *output.plan;
        for (const evidence::Packet& packet : plan.packets) ++tally.lowerings[offers[packet.offer].lowering];
        for (const auto& deferred : plan.deferred) ++tally.deferrals[name_of(deferred.reason)];
        for (const auto& rejected : plan.rejected) ++tally.rejections[name_of(rejected.reason)];
        renderer_.record(frame_, plan, output.view);
        if (!output.sinks.empty()) output.picture = output.view.read_back();
    }
    device_.run();
    for (Output& output : outputs_) {
        const render::Measurement& measured = output.view.meter().read();
        output.costs.note(frame_, *output.plan, measured.packet_ms, measured.overhead_ms);
    }
}

void FrameLoop::step(Client& client, double time_s, Tally& tally) {
    const auto began = std::chrono::steady_clock::now();
    frame_.restart(time_s);
    client.state(tally.frames, frame_);
    draw(tally);
    for (const Output& output : outputs_) {
        for (const Sink& sink : output.sinks) sink(output.picture);
    }
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
    tally.total_frame_s += taken.count();
    tally.worst_frame_s = std::max(tally.worst_frame_s, taken.count());
    ++tally.frames;
}

Tally FrameLoop::run(Client& client, const Schedule& schedule) {
    Tally tally;
    while (tally.frames < schedule.frames) {
        step(client, schedule.start_s + static_cast<double>(tally.frames) * schedule.step_s, tally);
    }
    return tally;
}

}  // namespace fieldloom::host
