#pragma once

#include <optional>

#include "fieldloom/clients/rig/field/field_scene.hpp"
#include "fieldloom/clients/rig/field/field_watch.hpp"
#include "fieldloom/clients/rig/live/names.hpp"
#include "fieldloom/clients/rig/live/program.hpp"
#include "fieldloom/gpu/swapchain.hpp"
#include "fieldloom/live/overlay.hpp"
#include "fieldloom/live/window.hpp"
#include "fieldloom/room/timing_bridge.hpp"

namespace fieldloom::clients::rig {

/// The window: the finished program under the sources' state, and the keys that override the director. It has a frame
/// loop of its own, so nothing that it shows can change the program. It belongs to the main thread.
class Monitor final : host::Client {
public:
    /// Throws core::Failure if there is no display. The program and the field, if any, must outlive it.
    Monitor(const std::string& title, Program& program, const FieldWatch* field);

    /// Takes the keys, and shows the program's last frame.
    void show(const room::Status& status);
    bool closed() const { return window_->closed(); }
    files::ProgramRecord record() const { return files::record_of({tally_, loop_.device_name()}); }

private:
    void press(char key);
    void state(std::uint64_t number, evidence::Frame& frame) override;
    void state_program(std::uint64_t number, evidence::Frame& frame);

    Program& program_;
    const FieldWatch* field_;
    std::unique_ptr<live::Window> window_;
    host::FrameLoop loop_;
    render::View& view_;
    gpu::Swapchain swapchain_;
    render::Picker picker_{loop_.device()};
    FieldScene field_scene_;
    bool shows_field_ = false;
    live::Overlay overlay_{*window_};
    room::TimingBridge timing_;
    host::Tally tally_;
    live::Input input_;
    std::string lines_;
    std::string alarms_;
    bool shows_details_ = true;
};

}  // namespace fieldloom::clients::rig
