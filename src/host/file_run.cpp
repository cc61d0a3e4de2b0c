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

void add_counts(const Tally& more, Tally& sum) {
    for (const auto counts : {&Tally::lowerings, &Tally::deferrals, &Tally::rejections}) {
        for (const auto& [name, count] : more.*counts) (sum.*counts)[name] += count;
    }
}

}  // namespace

FileRun run_to_file(Client& client, const Schedule& schedule, const render::ViewSetup& view, const Sink& sink) {
    Tally tally;
    StatedFrame stated;
    evidence::Planner planner;
    std::optional<FrameLoop> loop;
    for (; tally.frames < schedule.frames; ++tally.frames) {
        const auto began = std::chrono::steady_clock::now();
        stated.frame.restart(schedule.start_s + static_cast<double>(tally.frames) * schedule.step_s);
        client.state(tally.frames, stated.frame);
        if (const auto* camera = plan_pass_through(planner, stated.frame, view.filter, {view.width, view.height})) {
            sink(picture_of(*camera));
            ++tally.lowerings[evidence::pass_through_offer.lowering];
        } else {
            if (!loop) loop.emplace().add_view(view, {sink});
            add_counts(loop->run(stated, {stated.frame.time_s, schedule.step_s, 1}), tally);
        }
        const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
        tally.total_frame_s += taken.count();
        tally.worst_frame_s = std::max(tally.worst_frame_s, taken.count());
    }
    return {tally, loop ? loop->device_name() : ""};
}

}  // namespace fieldloom::host
