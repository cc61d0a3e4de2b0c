#include "fieldloom/clients/rig/live/monitor.hpp"

#include <fmt/core.h>

#include "fieldloom/clients/rig/live/narrator.hpp"

namespace fieldloom::clients::rig {
namespace {

constexpr evidence::Key program_key = "room/program";

gpu::DeviceSetup device_setup(const live::Window& window) {
    gpu::DeviceSetup setup;
    window.prepare(setup);
    return setup;
}

/// From this camera the picture is one unit high at the origin.
render::ViewSetup view_setup(evidence::Extent size) {
    render::ViewSetup setup{.width = size.width, .height = size.height, .layout = render::PictureLayout::bgra};
    setup.camera.position.z = setup.camera.focal_length();
    setup.filter.bits |=
        static_cast<std::uint8_t>(evidence::Purpose::debug) | static_cast<std::uint8_t>(evidence::Purpose::calibration);
    return setup;
}

std::string keys_line(const Program& program) {
    std::string line = program.director().is_taken() ? "A: back to the director" : "The director cuts";
    const auto& cuts = program.director().cuts();
    for (std::size_t camera = 0; camera < std::min<std::size_t>(program.cameras().size(), 9); ++camera) {
        const bool is_on = !cuts.empty() && cuts.back().camera == camera;
        line += fmt::format("  ·  {}: {}{}", camera + 1, program.cameras()[camera], is_on ? " (on air)" : "");
    }
    return line + "  ·  0: spectrum  ·  D: details";
}

}  // namespace

Monitor::Monitor(const std::string& title, Program& program, const FieldWatch* field)
    : program_(program),
      field_(field),
      window_(live::open_window(title, {program.size().width, program.size().height})),
      loop_(device_setup(*window_)),
      view_(loop_.add_view(view_setup(program.size()), {})),
      swapchain_(loop_.device(), [&](void* instance) { return window_->make_surface(instance); }) {}

void Monitor::press(char key) {
    if (key == 'a') program_.director().release();
    if (key == 'f') shows_field_ = field_ != nullptr && !shows_field_;
    if (key == 'd') shows_details_ = !shows_details_;
    if (key == '0') program_.director().take(std::nullopt);
    if (key >= '1' && key <= '9' && key - '1' < std::ssize(program_.cameras())) program_.director().take(key - '1');
}

void Monitor::show(const room::Status& status) {
    input_ = window_->poll();
    for (const live::InputEvent& event : input_.events) {
        if (event.kind == live::InputEvent::Kind::key) press(event.key);
    }
    if (window_->minimised() || !program_.picture()) return;

    lines_ = fmt::format("{}  ·  {}{}\n", describe_room(status), keys_line(program_),
                         field_ != nullptr ? "  ·  F: field" : "");
    alarms_.clear();
    for (const room::SourceStatus& source : status.sources) {
        const bool is_failing = source.in_gap || !source.connected;
        if (is_failing || (shows_details_ && !shows_field_))
            (is_failing ? alarms_ : lines_) += describe_source(source) + '\n';
    }
    if (shows_field_) {
        field_scene_.handle(input_, picker_, view_);
        field_scene_.show(field_->field());
        lines_ += field_scene_.inspection();
    }
    view_.set_camera(shows_field_ ? field_scene_.camera() : view_setup({}).camera);

    const glm::uvec2 size(input_.size);
    if (size != glm::uvec2(view_.setup().width, view_.setup().height)) view_.resize(size.x, size.y);
    loop_.step(*this, program_.frame().time_s, tally_);
    swapchain_.present(view_.targets().picture, {size.x, size.y}, view_.padded_size().x);
}

void Monitor::state(std::uint64_t number, evidence::Frame& frame) {
    shows_field_ ? field_scene_.state(number, frame) : state_program(number, frame);
    overlay_.state_lines(input_, lines_, alarms_, view_.setup().camera, frame);
}

void Monitor::state_program(std::uint64_t number, evidence::Frame& frame) {
    frame.resources.push_back({.key = program_key,
                               .format = evidence::Format::nv12,
                               .extent = program_.size(),
                               .version = number,
                               .payload = std::as_bytes(std::span(*program_.picture()))});
    frame.claims.push_back({.id = program_key, .resource = program_key, .encoding = evidence::Encoding::camera});
    if (shows_details_) {
        frame.observations = program_.frame().observations;
        frame.constraints = program_.frame().constraints;
        const float width = std::min(0.4F, 0.025F * static_cast<float>(frame.constraints.size()));
        timing_.map({{input_.size.x / input_.size.y / 2 - 0.02F - width, 0.3F, 0}, {width, 0.1F, 1e-4F}}, frame);
    }
}

}  // namespace fieldloom::clients::rig
