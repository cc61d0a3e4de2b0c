#pragma once

#include <string>
#include <vector>

#include "fieldloom/audio/calibration.hpp"
#include "fieldloom/audio/live/flash_and_click.hpp"

namespace fieldloom::clients::rig {

/// A calibration, and what its plots show besides.
struct Findings {
    /// The first 50 ms of a path's impulse response; see audio::MeasuredPath.
    struct Impulse {
        std::size_t path = 0;
        int sample_rate = 0;
        std::vector<float> samples;
    };
    /// A camera's pictures around each click, timed from the click.
    struct Flashes {
        std::size_t camera = 0;
        std::vector<std::vector<audio::Glimpse>> glimpses;
    };

    audio::RigCalibration calibration;
    std::vector<Impulse> impulses;
    std::vector<Flashes> flashes;
    std::vector<std::string> troubles;  ///< What could not be measured, and why.
};

/// One line for each path and camera.
std::string summary_of(const audio::RigCalibration& calibration);
/// One HTML file with all plots.
std::string report_of(const Findings& findings);

}  // namespace fieldloom::clients::rig
