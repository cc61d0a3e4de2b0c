#pragma once

#include <atomic>

#include "fieldloom/core/state_store.hpp"
#include "fieldloom/gpu/swapchain.hpp"
#include "fieldloom/host/frame_loop.hpp"
#include "fieldloom/live/broadcast.hpp"
#include "fieldloom/live/link.hpp"
#include "fieldloom/live/overlay.hpp"
#include "fieldloom/live/pace.hpp"
#include "fieldloom/live/run.hpp"
#include "fieldloom/live/speaker.hpp"
#include "fieldloom/live/window.hpp"
#include "fieldloom/live/world.hpp"

namespace fieldloom::live {

/// One run of a client: it joins the world to the frame loop, the window, the link, the sound, the bus and the state
/// file.
class Session final : host::Client {
public:
    /// `options.client` is the module's path, and `parent` is null unless the run is watched.
    Session(const RunOptions& options, const std::string& name, core::Channel* parent);

    const std::string& device_name() const { return loop_.device_name(); }
    int refresh_hz() const { return window_ ? window_->refresh_hz() : 60; }

    /// Plays and shows one frame. Returns the milliseconds that took, not counting any wait for the display.
    /// `skipped_s` is wall time that the world has lost in a stall.
    double step(double step_s, double skipped_s);
    bool ended() const;
    /// Saves the state and writes the files.
    core::ExitCode finish();

private:
    gpu::DeviceSetup device_setup();
    void add_client_lowerings();
    void hear_parent();
    void draw();
    void state(std::uint64_t frame_number, evidence::Frame& frame) override;
    void report_plan(const evidence::Frame& frame, const evidence::Plan& plan);
    void write_screenshot();

    const RunOptions& options_;
    core::Channel* parent_;
    Notices notices_;
    std::atomic<int> validation_messages_ = 0;
    std::atomic<int> shader_builds_ = 0;
    std::unique_ptr<core::StateStore> store_;
    World world_;
    std::unique_ptr<Link> link_;
    std::unique_ptr<Window> window_;
    host::FrameLoop loop_;
    render::View& view_;
    render::Picker picker_;
    std::optional<gpu::Swapchain> swapchain_;
    std::optional<Broadcast> broadcast_;
    Speaker speaker_;
    Controls controls_;
    std::optional<Overlay> overlay_;
    Grid grid_;
    Pace pace_;
    Input input_;
    double step_s_ = 0;
    double unbanked_s_ = 0;
    host::Tally tally_;
    evidence::Frame undrawn_frame_;
};

}  // namespace fieldloom::live
