#include "fieldloom/live/session.hpp"

#include <fmt/core.h>

#include <cmath>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/module.hpp"
#include "fieldloom/live/host_documents.hpp"
#include "fieldloom/live/screenshot.hpp"
#include "fieldloom/live/watchdog.hpp"
#include "fieldloom/render/client_shaders.hpp"
#include "fieldloom/render/curved/curved_lowering.hpp"

namespace fieldloom::live {
namespace {

constexpr double bank_interval_s = 0.08;  // Every fifth frame at 60 Hz, and every one that is slow.
constexpr float grid_brightness = 0.25F;

std::unique_ptr<Link> open_link(const RunOptions& options, const std::string& name, const core::Documents& documents) {
    if (!options.link) return nullptr;
    void* entry = core::load_entry("link", "fieldloom_open_link", "--link");
    std::unique_ptr<Link> link;
    reinterpret_cast<decltype(&fieldloom_open_link)>(entry)(*options.link, as_field_text(name), documents, link);
    core::log(core::Severity::note, "the link is at " + link->url());
    return link;
}

render::ViewSetup view_setup(const RunOptions& options) {
    render::ViewSetup setup{.width = static_cast<std::uint32_t>(options.width),
                            .height = static_cast<std::uint32_t>(options.height),
                            .layout = render::PictureLayout::bgra,
                            .is_pickable = !options.headless};
    if (!options.headless) setup.filter.bits |= static_cast<std::uint8_t>(evidence::Purpose::debug);
    return setup;
}

void aim(render::View& view, const sdk::Turn* turn, const Orbit& orbit) {
    view.set_camera(turn != nullptr ? turn->camera : orbit.camera());
    if (turn == nullptr) return;
    view.set_glow(std::isfinite(turn->glow) ? std::max(turn->glow, 0.0F) : 0);
    view.set_background(turn->background);
    view.set_budget(turn->budget);
}

/// A long path would push the message out of the window.
std::string without(const std::string& folder, std::string text) {
    for (std::size_t at = 0; (at = text.find(folder, at)) != std::string::npos;) text.erase(at, folder.size());
    return text;
}

}  // namespace

Session::Session(const RunOptions& options, const std::string& name, core::Channel* parent)
    : options_(options),
      parent_(parent),
      store_(options.state.empty() ? nullptr : std::make_unique<core::StateStore>(options.state)),
      world_({options.client,
              options.root,
              parent,
              {options.scene, {options.state, options.screenshot, options.sound, options.receipt}}},
             store_ ? store_->resumed() : core::Value::Map(), notices_),
      link_(open_link(options, name, world_.documents())),
      window_(options.headless ? nullptr : open_window(name + " - Fieldloom", {options.width, options.height})),
      loop_(device_setup()),
      view_(loop_.add_view(view_setup(options), {})),
      picker_(loop_.device()),
      speaker_(name, !options.headless, options.sound),
      controls_([this](glm::ivec2 pixel) { return picker_.pick(view_, pixel); }),
      input_{.size = {options.width, options.height}} {
    add_client_lowerings();
    if (options.bus) {
        // The program has none of the window's overlay, and keeps its size.
        render::ViewSetup program = view_.setup();
        program.filter = {};
        program.is_pickable = false;
        broadcast_.emplace(*options.bus, loop_, window_ ? loop_.add_view(program, {}) : view_, options.receipt);
    }
    if (window_) {
        swapchain_.emplace(loop_.device(), [&](void* instance) { return window_->make_surface(instance); });
        overlay_.emplace(*window_);
    }
    world_.documents().put("telemetry", {{"device", as_field_text(device_name())}, {"process", getpid()}});
}

gpu::DeviceSetup Session::device_setup() {
    gpu::DeviceSetup setup;
    if (window_) window_->prepare(setup);
    if (options_.validate) {
        setup.on_validation_message = [this](std::string_view message) {
            ++validation_messages_;
            core::log(core::Severity::error, message);
        };
    }
    return setup;
}

void Session::add_client_lowerings() {
    const auto on_compiled = [this](const std::string& path, const std::string& errors) {
        if (!errors.empty()) core::log(core::Severity::error, errors);
        notices_.show("shader " + path, errors);
        ++shader_builds_;
    };
    const render::ClientShaderSetup setup{.engine_shaders = core::program_prefix() / "share/fieldloom/shaders",
                                          .client_root = world_.root(),
                                          .waits_for_first = options_.has_an_end(),
                                          .on_compiled = on_compiled};
    loop_.renderer().add("distance", render::make_distance_lowering(loop_.device(), setup));
    loop_.renderer().add("curved-rays", render::make_curved_lowering(loop_.device()));
    loop_.renderer().add("compute", render::make_compute_lowering(loop_.device(), setup));
}

double Session::step(double step_s, double skipped_s) {
    const auto began = std::chrono::steady_clock::now();
    step_s_ = step_s;
    if (broadcast_) broadcast_->begin_frame(step_s, skipped_s);
    hear_parent();
    if (window_) input_ = window_->poll();
    const glm::uvec2 size(input_.size);
    const bool shows = !window_ || !window_->minimised();
    std::chrono::duration<double, std::milli> taken{};
    try {
        const PhaseScope phase(Phase::drawing);
        controls_.apply(input_, step_s, world_.documents());
        if (shows || broadcast_) {
            if (shows && size != glm::uvec2(view_.setup().width, view_.setup().height)) view_.resize(size.x, size.y);
            draw();
            if (broadcast_) broadcast_->show(tally_);
            report_plan(loop_.last_frame(), loop_.last_plan());
        } else {
            state(tally_.frames++, undrawn_frame_);
        }
        taken = std::chrono::steady_clock::now() - began;
        if (shows && swapchain_) swapchain_->present(view_.targets().picture, {size.x, size.y}, view_.padded_size().x);
    } catch (const core::Failure& problem) {
        if (parent_ != nullptr) parent_->send("lost", problem.what());
        throw;
    }
    world_.frame_drawn();
    const int shader_builds = shader_builds_;  // Read first, so that a build is never counted before its notice.
    world_.documents().put("telemetry", {{"frame", tally_.frames},
                                         {"frame_ms", taken.count()},
                                         {"size", core::Value::List{size.x, size.y}},
                                         {"pointed", as_field_text(controls_.pointer().pointed)},
                                         {"shader_builds", shader_builds},
                                         {"problem", as_field_text(notices_.text())}});
    return taken.count();
}

void Session::draw() {
    const PhaseScope phase(Phase::drawing);  // Its end lifts the limit that state() sets: a display may make us wait.
    const double before_s = tally_.total_frame_s;
    loop_.step(*this, world_.documents()["clock"]["time"].number(), tally_);
    pace_.note(tally_.total_frame_s - before_s);
}

void Session::hear_parent() {
    while (const auto message = parent_ != nullptr ? parent_->receive() : std::nullopt) {
        if (message->word == "load") world_.request(message->rest);
        if (message->word == "notice") notices_.show("build", message->rest);
    }
}

void Session::state(std::uint64_t /*frame_number*/, evidence::Frame& frame) {
    if (link_) link_->serve(world_.documents(), world_.feed());
    // Taken before the client's turn, so that nothing is ever kept of a turn that did not end.
    const auto snapshot = std::make_shared<const core::Documents>(world_.documents());
    if (link_) link_->publish(snapshot);
    unbanked_s_ += step_s_;
    if (store_ && unbanked_s_ >= bank_interval_s) {
        store_->bank(snapshot);
        unbanked_s_ = 0;
    }

    const sdk::Turn* turn = world_.play({step_s_, controls_.pointer()}, snapshot, frame);
    const core::Documents& documents = world_.documents();
    if (turn != nullptr) {
        controls_.follow(*turn);
        speaker_.play(turn->sound, documents["settings"]["mute"].boolean());
        if (broadcast_) broadcast_->play(turn->sound);
        notices_.raise("content", std::string(turn->problem));
    }
    const Orbit orbit = Orbit::read(documents);
    aim(view_, turn, orbit);
    if (broadcast_ && window_) aim(broadcast_->view(), turn, orbit);
    if (documents["settings"]["grid"].boolean()) grid_.state(orbit, grid_brightness, frame);
    if (overlay_) {
        const std::string notices = without(world_.root() / "", notices_.text());
        overlay_->state(input_, controls_, documents, notices, view_.setup().camera, frame);
    }
    if (const std::optional<double> allowed_s = pace_.allowance_s(frame, {view_.setup().width, view_.setup().height})) {
        hasten_phase(*allowed_s, device_name().starts_with("llvmpipe") ? Timer::processor : Timer::wall);
    }
}

void Session::report_plan(const evidence::Frame& frame, const evidence::Plan& plan) {
    world_.documents().put("telemetry", {{"requested", plan.counts.requested},
                                         {"dispatched", plan.counts.dispatched},
                                         {"truncated", plan.counts.truncated},
                                         {"invalid", plan.counts.invalid}});
    const auto describe = [&](const auto& refusal) {
        return fmt::format("the claim '{}' is not drawn: {}", frame.claims[refusal.claim].id, name_of(refusal.reason));
    };
    notices_.raise("claims", !plan.rejected.empty()   ? describe(plan.rejected.front())
                             : !plan.deferred.empty() ? describe(plan.deferred.front())
                                                      : "");
}

bool Session::ended() const {
    return (window_ && window_->closed()) || (parent_ != nullptr && parent_->closed()) ||
           (options_.has_an_end() && world_.halted());
}

void Session::write_screenshot() {
    if (world_.textures().has_read(options_.screenshot)) {
        throw core::BadInput(
            fmt::format("--screenshot: {} is one of the client's textures", options_.screenshot.string()));
    }
    const render::Picture picture = view_.read_back();
    loop_.device().run();
    live::write_screenshot(picture, options_.screenshot);
}

core::ExitCode Session::finish() {
    if (store_) store_->close(world_.documents());
    speaker_.finish();
    if (broadcast_) broadcast_->write_receipt(tally_);
    if (!options_.screenshot.empty()) write_screenshot();
    if (validation_messages_ > 0) throw core::Failure("Vulkan's validation layer found faults");
    // A scene may well declare claims for other times, or for data still to come.
    const bool has_failed = options_.scene.empty() ? !notices_.text().empty() : world_.halted();
    return options_.has_an_end() && has_failed ? core::ExitCode::failed : core::ExitCode::done;
}

}  // namespace fieldloom::live
