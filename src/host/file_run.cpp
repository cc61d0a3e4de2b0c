#include "fieldloom/host/file_run.hpp"

#include <algorithm>
#include <chrono>

#include "fieldloom/evidence/pass_through.hpp"

namespace fieldloom::host {

render::Picture packed_nv12(const std::uint8_t* bytes, evidence::Extent size) {
    return {bytes, bytes + std::size_t{size.width} * size.height, size.width, size.width, size.height};
}

void FileView::step(Client& client, std::uint64_t number, double time_s) {
    const auto began = std::chrono::steady_clock::now();
    Tally& tally = run_.tally;
    const auto [frames, total_s] = std::pair(tally.frames, tally.total_frame_s);
    stated_.frame.restart(time_s);
    client.state(number, stated_.frame);
    if (const auto* camera = plan_pass_through(planner_, stated_.frame, setup_.filter, {setup_.width, setup_.height})) {
        sink_(packed_nv12(reinterpret_cast<const std::uint8_t*>(camera->payload.data()), camera->extent));
        ++tally.lowerings[evidence::pass_through_offer.lowering];
    } else {
        if (!loop_) {
            view_ = &loop_.emplace().add_view(setup_, {sink_});
            run_.device = loop_->device_name();
        }
        view_->set_camera(setup_.camera);
        loop_->step(stated_, time_s, tally);
    }
    // The loop timed only its own share of some frames.
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
    tally.frames = frames + 1;
    tally.total_frame_s = total_s + taken.count();
    tally.worst_frame_s = std::max(tally.worst_frame_s, taken.count());
}

FileRun run_to_file(Client& client, const Schedule& schedule, const render::ViewSetup& view, const Sink& sink) {
    FileView file(view, sink);
    for (std::uint64_t number = 0; number < schedule.frames; ++number) {
        file.step(client, number, schedule.start_s + static_cast<double>(number) * schedule.step_s);
    }
    return file.run();
}

}  // namespace fieldloom::host
