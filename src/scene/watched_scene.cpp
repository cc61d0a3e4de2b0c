#include "fieldloom/scene/watched_scene.hpp"

namespace fieldloom::scene {
namespace {

constexpr std::chrono::milliseconds look_interval{40};

}  // namespace

WatchedScene::WatchedScene(std::filesystem::path path) : path_(std::move(path)), scene_(read_scene(path_, inputs_)) {
    last_seen_ = inputs_;
}

/// A file that is still being written is left alone until it looks the same twice.
bool WatchedScene::has_settled_changes() {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_look_) return false;
    next_look_ = now + look_interval;
    bool is_settled = true;
    for (auto& [file, stamp] : last_seen_) {
        const core::FileStamp present = core::stamp_of(file);
        is_settled &= std::exchange(stamp, present) == present;
    }
    return is_settled && last_seen_ != inputs_;
}

bool WatchedScene::refresh() {
    if (!reading_.valid() && has_settled_changes()) {
        reading_ = std::async(std::launch::async, [this] {
            Reading reading;
            try {
                reading.scene = read_scene(path_, reading.inputs);
            } catch (const std::exception& problem) {
                reading.problem = problem.what();
            }
            return reading;
        });
    }
    if (!reading_.valid() || reading_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return false;
    Reading reading = reading_.get();
    last_seen_ = inputs_ = std::move(reading.inputs);
    problem_ = std::move(reading.problem);
    if (!reading.scene) return false;
    reading.scene->succeed(*scene_);
    scene_ = std::move(reading.scene);
    return true;
}

}  // namespace fieldloom::scene
