#pragma once

#include <optional>
#include <string>

#include "fieldloom/host/frame_loop.hpp"

namespace fieldloom::host {

struct FileRun {
    Tally tally;
    std::string device;  ///< Empty if no frame needed one.
};

/// A picture of even size whose planes and rows follow each other with no padding.
render::Picture packed_nv12(const std::uint8_t* bytes, evidence::Extent size);

/// One view of a client that goes to a file. A frame that is one full-size camera passes straight through. The frame
/// loop, and with it Vulkan, starts only when a frame needs drawing.
class FileView {
public:
    FileView(const render::ViewSetup& view, Sink sink) : setup_(view), sink_(std::move(sink)) {}

    /// Numbers must rise, and may skip.
    void step(Client& client, std::uint64_t number, double time_s);
    void set_camera(const evidence::Camera& camera) { setup_.camera = camera; }

    /// What the last step stated.
    const evidence::Frame& last_frame() const { return stated_.frame; }
    const FileRun& run() const { return run_; }
    void restart_tally() { run_.tally = {}; }

private:
    /// Hands the frame loop a frame that is already stated.
    struct StatedFrame final : Client {
        void state(std::uint64_t /*frame_number*/, evidence::Frame& into) override { into = frame; }

        evidence::Frame frame;
    };

    render::ViewSetup setup_;
    Sink sink_;
    StatedFrame stated_;
    evidence::Planner planner_;
    std::optional<FrameLoop> loop_;
    render::View* view_ = nullptr;
    FileRun run_;
};

/// Runs such a view as fast as it can.
FileRun run_to_file(Client& client, const Schedule& schedule, const render::ViewSetup& view, const Sink& sink);

}  // namespace fieldloom::host
