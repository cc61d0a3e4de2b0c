#pragma once

#include "fieldloom/room/director.hpp"

namespace fieldloom::room {

/// Cuts as things happen, by the rules of direct(), with no look ahead. A cut therefore comes a moment after a
/// talker's first word rather than before it.
class LiveDirector {
public:
    /// What holds at one moment. Both lists may grow.
    struct Scene {
        double time_s = 0;
        std::vector<bool> talking;    ///< For each microphone.
        std::vector<bool> recording;  ///< For each camera.
    };

    explicit LiveDirector(const DirectorStyle& style = {}) : style_(style) {}

    /// Keeps that camera on, whenever it records, until release(). With none, no camera is shown.
    void take(std::optional<std::size_t> camera);
    void release() { is_taken_ = false; }
    bool is_taken() const { return is_taken_; }

    /// Gives the camera to show from now on. Times must rise.
    std::optional<std::size_t> direct(const Scene& scene, const Pairing& pairing);
    /// The last one is still running.
    const std::vector<Cut>& cuts() const { return cuts_; }

private:
    struct Wish {
        std::vector<std::size_t> cameras;  ///< The best first. Empty if any will do.
        CutReason reason = CutReason::unseen;
    };

    void listen(const Scene& scene, const Pairing& pairing);
    Cut choose(const Scene& scene, const Pairing& pairing) const;

    DirectorStyle style_;
    std::vector<std::optional<Stretch>> turns_;  ///< Each microphone's, while it lasts.
    Wish wish_;
    bool is_taken_ = false;
    std::optional<std::size_t> taken_;
    std::vector<Cut> cuts_;
};

}  // namespace fieldloom::room
