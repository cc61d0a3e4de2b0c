#include "fieldloom/host/file_run.hpp"

#include <algorithm>
#include <chrono>
#include <optional>

#include "fieldloom/evidence/pass_through.hpp"

namespace fieldloom::host {
namespace {

/// Hands the frame loop a frame that is already stated.
struct StatedFrame final : Client {
    void state(std::uint64_t /*frame_number*/, evidence::Frame& into) override { into = frame; }

    evidence::Frame frame;
};

render::Picture picture_of(const evidence::Resource& nv12) {
    const auto* luma = reinterpret_cast<const std::uint8_t*>(nv12.payload.data());
    const evidence::Extent size = nv12.extent;
    return {luma, luma + std::size_t{size.width} * size.height, size.width, size.width, size.height};
}

}  // namespace

FileRun run_to_file(Client& client, const Schedule& schedule, const render::ViewSetup& view, const Sink& sink) {
    Tally tally;
    double total_s = 0;
    double worst_s = 0;
    StatedFrame stated;
    evidence::Planner planner;
    std::optional<FrameLoop> loop;
    for (std::uint64_t number = 0; number < schedule.frames; ++number) {
        const auto began = std::chrono::steady_clock::now();
        stated.frame.restart(schedule.start_s + static_cast<double>(number) * schedule.step_s);
        client.state(number, stated.frame);
        if (const auto* camera = plan_pass_through(planner, stated.frame, view.filter, {view.width, view.height})) {
            sink(picture_of(*camera));
            ++tally.lowerings[evidence::pass_through_offer.lowering];
        } else {
            if (!loop) loop.emplace().add_view(view, {sink});
            loop->step(stated, stated.frame.time_s, tally);
        }
        const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
        total_s += taken.count();
        worst_s = std::max(worst_s, taken.count());
    }
    // The loop timed only its own share of some frames.
    tally.frames = schedule.frames;
    tally.total_frame_s = total_s;
    tally.worst_frame_s = worst_s;
    return {tally, loop ? loop->device_name() : ""};
}

}  // namespace fieldloom::host
