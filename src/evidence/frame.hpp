#pragma once

#include <vector>

#include "fieldloom/evidence/intent.hpp"
#include "fieldloom/evidence/observation.hpp"

namespace fieldloom::evidence {

/// All that a client states at one instant. It owns no keys and no payloads: they must last until it is drawn.
struct Frame {
    double time_s = 0;
    std::vector<Resource> resources;
    std::vector<Observation> observations;
    std::vector<CalibrationConstraint> constraints;
    std::vector<SurfaceIntent> intents;
    std::vector<CameraIntent> camera_intents;
    std::vector<Claim> claims;

    /// Empties the frame and keeps its storage.
    void restart(double at_s) {
        time_s = at_s;
        resources.clear();
        observations.clear();
        constraints.clear();
        intents.clear();
        camera_intents.clear();
        claims.clear();
    }
};

}  // namespace fieldloom::evidence
