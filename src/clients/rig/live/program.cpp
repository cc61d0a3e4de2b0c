#include "fieldloom/clients/rig/live/program.hpp"

#include <algorithm>

#include "fieldloom/room/camera_bridge.hpp"

namespace fieldloom::clients::rig {
namespace {

using room::CameraStream;
using room::RigSource;
using room::SourceKind;

constexpr double spectrum_reach_s = 0.04;  // It needs this much sound after a frame's end.
constexpr double camera_start_s = 1;       // For so long a rig with cameras waits for them in the black.

bool is_camera(const RigSource& source) {
    return source.kind == SourceKind::camera || source.camera || source.simulated.picture || source.wide ||
           source.record || !source.shows.empty();
}

}  // namespace

Program::Program(const room::Rig& rig, room::Engine& engine, bool vulkan)
    : rig_(rig),
      engine_(engine),
      vulkan_(vulkan),
      size_(files::extent_of(rig.program.width, rig.program.height)),
      step_s_(1 / rig.program.fps),
      window_(rig.window_s),
      black_(size_),
      sources_(rig.sources.size()),
      view_(files::program_view(1, size_), [this](const render::Picture& picture) { keep(picture); }) {
    for (const RigSource& source : rig.sources) {
        if (source.wide && !pairing_.wide) pairing_.wide = cameras_.size();
        if (is_camera(source)) add_camera(source.name);
    }
}

/// A camera that the rig says nothing of shows its own microphone's talker, or everybody if it has no sound.
void Program::add_camera(const std::string& name) {
    const std::size_t camera = cameras_.size();
    cameras_.push_back(name);
    const std::vector<room::SourceStatus> sources = engine_.status().sources;
    sources_ = sources.size();
    pairing_.shots.push_back({room::most_sources + camera, camera});
    const RigSource* source = rig_.find(name);
    std::vector<std::string> shows = source != nullptr ? source->shows : std::vector<std::string>();
    if (shows.empty() && (source == nullptr || (source->may_have_sound() && !source->wide))) shows = {name};
    if (shows.empty() && !pairing_.wide && std::ranges::none_of(rig_.sources, &RigSource::wide)) pairing_.wide = camera;
    for (const std::string& shown : shows) {
        const auto microphone = std::ranges::find(sources, shown, &room::SourceStatus::name);
        pairing_.shots.push_back({static_cast<std::size_t>(microphone - sources.begin()), camera, true});
    }
}

void Program::fill_window() {
    if (engine_.fill(window_)) {
        std::vector<std::string> names;
        for (const auto& stream : window_.streams()) names.push_back(stream.descriptor().id);
        // Half of the delay is left for the sound to arrive. If the rest is too short, the spectrum lags.
        spectrum_.emplace(window_, names, size_,
                          host::Schedule{std::min(0.0, rig_.delay_s / 2 - step_s_ - spectrum_reach_s), step_s_});
        view_.set_camera(spectrum_->camera());
        sources_ = engine_.status().sources.size();
    }
    while (players_.size() < window_.cameras().size()) {
        const std::string& name = window_.cameras()[players_.size()].id();
        numbers_.push_back(std::ranges::find(cameras_, name) - cameras_.begin());
        if (numbers_.back() == cameras_.size()) add_camera(name);
        players_.emplace_back();
    }
}

/// Each camera has a talker of its own, numbered after all sources, who speaks while the camera is preferred.
void Program::heed_preference(std::vector<bool>& talking) const {
    const auto is_shown_and_talks = [&](const std::string& name) {
        const auto source =
            static_cast<std::size_t>(std::ranges::find(rig_.sources, name, &RigSource::name) - rig_.sources.begin());
        return source < rig_.sources.size() && talking[source];
    };
    const auto knows_better = [&](const RigSource& camera) {
        return std::ranges::any_of(camera.shows, is_shown_and_talks);
    };
    if (preferred_.empty() || std::ranges::any_of(rig_.sources, knows_better)) return;
    talking.assign(room::most_sources, false);
    for (const std::string& camera : cameras_) talking.push_back(std::ranges::count(preferred_, camera) > 0);
}

/// Gives the window's camera that is on air.
std::optional<std::size_t> Program::direct(double time_s) {
    room::LiveDirector::Scene scene{time_s, {}, std::vector<bool>(cameras_.size())};
    for (std::size_t source = 0; source < sources_; ++source) scene.talking.push_back(engine_.is_talking(source));
    heed_preference(scene.talking);
    scene.talking.resize(room::most_sources + cameras_.size());
    for (std::size_t camera = 0; camera < players_.size(); ++camera) {
        scene.recording[numbers_[camera]] = players_[camera].advance(window_.cameras()[camera], time_s);
    }
    const std::optional<std::size_t> chosen = director_.direct(scene, pairing_);
    if (!chosen) return std::nullopt;
    return std::ranges::find(numbers_, *chosen) - numbers_.begin();
}

/// Only the camera on air has pixels. The others witness their cadence.
void Program::observe_cameras(std::optional<std::size_t> on_air, evidence::TimeRange step) {
    on_air_ = nullptr;
    for (std::size_t camera = 0; camera < players_.size(); ++camera) {
        const room::KeptPacket* kept = players_[camera].packet();
        if (kept == nullptr) continue;
        CameraStream& stream = window_.cameras()[camera];
        if (camera == on_air) on_air_ = players_[camera].picture(stream, size_);
        stream.append({.device_time_s = kept->packet.device_time_s,
                       .room_time = {std::min(kept->room_time_s, (step.from_s + step.to_s) / 2), step.to_s},
                       .size = size_,
                       .pixels = camera == on_air ? on_air_ : nullptr});
    }
}

bool Program::shows_spectrum(double time_s) {
    if (!cameras_.empty() && time_s < camera_start_s) return false;
    if (!draws_spectrum_) draws_spectrum_ = files::can_draw_spectrum(vulkan_);
    return *draws_spectrum_;
}

void Program::state(std::uint64_t number, evidence::Frame& frame) {
    const evidence::TimeRange step{frame.time_s, frame.time_s + step_s_};
    const std::optional<std::size_t> on_air = direct(frame.time_s);
    observe_cameras(on_air, step);
    if (spectrum_) spectrum_->bridge().map(number, frame);
    room::map_cameras(window_, step, frame);
    if (on_air && on_air_) return files::claim_camera(window_.cameras()[*on_air].id(), frame);

    if (spectrum_ && shows_spectrum(frame.time_s)) return spectrum_->claim(frame);
    black_.state(number, frame);
}

void Program::keep(const render::Picture& picture) {
    if (on_air_ && picture.luma == on_air_->data()) {
        picture_ = on_air_;
        return;
    }
    auto pixels = std::make_shared<std::vector<std::uint8_t>>();
    pixels->reserve(std::size_t{3} * picture.width * picture.height / 2);
    for (const auto& [plane, rows] : {std::pair(picture.luma, picture.height), {picture.chroma, picture.height / 2}}) {
        for (std::size_t row = 0; row < rows; ++row) {
            pixels->insert(pixels->end(), plane + row * picture.stride, plane + row * picture.stride + picture.width);
        }
    }
    picture_ = std::move(pixels);
}

void Program::warm_up() {
    if (!cameras_.empty()) codecs();
    step(0);
    view_.restart_tally();
    director_ = room::LiveDirector();
}

void Program::step(std::uint64_t number) {
    fill_window();
    view_.step(*this, number, static_cast<double>(number) * step_s_);
}

const room::KeptPacket* Program::packet_of(std::string_view source) const {
    for (std::size_t camera = 0; camera < players_.size(); ++camera) {
        if (window_.cameras()[camera].id() == source) return players_[camera].packet();
    }
    return nullptr;
}

Pixels Program::picture_of(std::string_view source, evidence::Extent size) {
    for (std::size_t camera = 0; camera < players_.size(); ++camera) {
        if (window_.cameras()[camera].id() == source) return players_[camera].picture(window_.cameras()[camera], size);
    }
    return nullptr;
}

}  // namespace fieldloom::clients::rig
