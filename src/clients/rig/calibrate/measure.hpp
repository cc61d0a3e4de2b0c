#pragma once

#include "fieldloom/clients/rig/calibrate/findings.hpp"
#include "fieldloom/clients/rig/calibrate/studio.hpp"

namespace fieldloom::clients::rig {

/// Plays sweeps through each loudspeaker in turn. `level_db` is their peak against full scale.
void measure_paths(Studio& studio, const room::Rig& rig, double level_db, Findings& findings);

/// Watches for flashes while the reference listens for their clicks. The user makes both, unless the rig is simulated.
void measure_cameras(Studio& studio, const room::Rig& rig, double seconds, Findings& findings);

}  // namespace fieldloom::clients::rig
