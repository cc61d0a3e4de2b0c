#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "fieldloom/render/renderer.hpp"

namespace fieldloom::host {

/// States evidence, and never draws.
class Client {
public:
    virtual ~Client() = default;

    /// Fills the empty frame, whose time is set. Its keys and payloads must last until the next call.
    virtual void state(std::uint64_t frame_number, evidence::Frame& frame) = 0;
};

/// Takes each finished picture of a view. The picture lasts only for the call.
using Sink = std::function<void(const render::Picture&)>;

/// Frame N has the time `start_s + N * step_s`.
struct Schedule {
    double start_s = 0;
    double step_s = 1.0 / 30;
    std::uint64_t frames = 0;
};

/// What a run did. Claims are counted once for each frame and view.
struct Tally {
    using Counts = std::map<std::string_view, std::int64_t>;

    std::uint64_t frames = 0;
    Counts lowerings;
    Counts deferrals;
    Counts rejections;
    double total_frame_s = 0;  ///< Wall time from asking the client to the last sink's return.
    double worst_frame_s = 0;
};

/// The one loop from a client to its sinks: state, plan each view, draw, deliver.
class FrameLoop {
public:
    /// Throws core::Failure if there is no Vulkan driver.
    explicit FrameLoop(gpu::DeviceSetup device = {});

    const std::string& device_name() const { return device_.name(); }

    gpu::Device& device() { return device_; }
    render::Renderer& renderer() { return renderer_; }

    /// The view lasts as long as the loop. Its picture stays on the GPU unless it has sinks.
    render::View& add_view(const render::ViewSetup& setup, std::vector<Sink> sinks);

    /// Runs headless, as fast as it can. What the client or a sink throws ends the run.
    Tally run(Client& client, const Schedule& schedule);
    /// One frame, for an owner that keeps its own time. The frame's number is `tally.frames`.
    void step(Client& client, double time_s, Tally& tally);
    /// What the last step stated, and its plan for the first view.
    const evidence::Frame& last_frame() const { return frame_; }
    const evidence::Plan& last_plan() const { return *outputs_.front().plan; }

private:
    struct Output {
        render::View view;
        std::vector<Sink> sinks;
        render::Picture picture;
        evidence::Planner planner;
        evidence::Costs costs;
        const evidence::Plan* plan = nullptr;
    };

    void draw(Tally& tally);

    gpu::Device device_;
    render::Renderer renderer_{device_};
    std::deque<Output> outputs_;
    evidence::Frame frame_;
};

}  // namespace fieldloom::host
