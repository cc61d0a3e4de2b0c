#pragma once

#include <chrono>
#include <future>

#include "fieldloom/scene/scene.hpp"

namespace fieldloom::scene {

/// A scene that follows its files. They are read again on another thread, so that no frame waits, and a failure
/// leaves the last good scene in place.
class WatchedScene {
public:
    /// Throws core::BadInput if the first reading fails.
    explicit WatchedScene(std::filesystem::path path);

    /// Call between frames. Returns whether there is a new scene.
    bool refresh();

    Scene& scene() { return *scene_; }
    const Inputs& inputs() const { return inputs_; }
    /// Why the files as they stand are not the scene. Empty if they are.
    const std::string& problem() const { return problem_; }

private:
    struct Reading {
        std::unique_ptr<Scene> scene;
        Inputs inputs;
        std::string problem;
    };

    bool has_settled_changes();

    std::filesystem::path path_;
    Inputs inputs_;
    Inputs last_seen_;
    std::unique_ptr<Scene> scene_;
    std::string problem_;
    std::chrono::steady_clock::time_point next_look_;
    std::future<Reading> reading_;
};

}  // namespace fieldloom::scene
