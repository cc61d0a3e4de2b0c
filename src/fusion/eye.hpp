#pragma once

#include <map>

#include "fieldloom/fusion/finding.hpp"
#include "fieldloom/vision/camera.hpp"
#include "fieldloom/vision/features.hpp"
#include "fieldloom/vision/freeze.hpp"
#include "fieldloom/vision/markers.hpp"

namespace fieldloom::fusion {

/// Markers are looked for in the first frame after each multiple of this.
constexpr double step_s = 0.1;

struct CameraSetup {
    std::string name;
    std::string calibration;
    vision::Camera camera;
};

struct Shot {
    double time_s = 0;
    std::uint64_t sequence = 0;
    vision::GrayView picture;
};

/// What one camera has lately observed. A frame that is blank, or an old one over again, observes nothing.
class Eye {
public:
    struct Seen {
        vision::Marker marker;
        glm::dvec2 pixels_a_second{0};
        double time_s = 0;
        std::uint64_t sequence = 0;
    };

    /// Eyes whose `turn`s differ search their whole pictures at different steps.
    Eye(CameraSetup setup, int turn) : setup_(std::move(setup)), camera_(setup_.camera), turn_(turn) {}

    void see(const Shot& shot, vision::MarkerFinder& finder);

    const std::string& name() const { return setup_.name; }
    /// For the size of the pictures that it gets.
    const vision::Camera& camera() const { return camera_; }
    double observed_s() const { return observed_s_; }
    bool is_open(double time_s) const { return time_s < observed_s_ + evidence_lasts_s; }
    const vision::FeatureTracker& tracker() const { return tracker_; }
    /// By id. They may be old.
    const std::map<int, Seen>& markers() const { return markers_; }

    /// Of the last frame that observed anything, or of a marker.
    Support support(Cue cue) const;
    Support support(const Seen& seen) const;

private:
    void find_markers(const Shot& shot, std::int64_t step, vision::MarkerFinder& finder);

    CameraSetup setup_;
    vision::Camera camera_;
    int turn_;
    vision::FreezeDetector freeze_;
    vision::FeatureTracker tracker_;
    std::map<int, Seen> markers_;
    double observed_s_ = -1e9;
    std::uint64_t sequence_ = 0;
    std::int64_t step_ = -1;
    std::optional<std::int64_t> searched_step_;
};

}  // namespace fieldloom::fusion
