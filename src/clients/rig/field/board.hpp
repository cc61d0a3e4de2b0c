#pragma once

#include "fieldloom/audio/calibration.hpp"
#include "fieldloom/clients/rig/live/options.hpp"

namespace fieldloom::clients::rig {

/// Writes board.svg and markers-N.svg into a folder.
void write_prints(const std::filesystem::path& folder);

/// Runs the room while the user shows the board, and then works out each camera's lens and place. Throws
/// core::BadInput, saying what to do, if it cannot.
std::vector<audio::CameraPose> measure_poses(LiveOptions options);

}  // namespace fieldloom::clients::rig
