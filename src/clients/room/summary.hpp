#pragma once

#include <string>

#include "fieldloom/clients/room/shoot.hpp"

// What the commands say on the terminal.
namespace fieldloom::clients::room {

/// On standard error: a note for each kind of skipped file, and a warning for each damaged one.
void log_skipped(const std::vector<LeftOut>& skipped);

/// On standard error: the clips' warnings, why any is unmatched, and the channels that are no microphones.
void log_findings(const Shoot& shoot);

/// A row for each clip: status, offset, drift, dropouts, confidence and stem.
std::string sync_table(const Shoot& shoot);

/// A row for each camera: whom it shows, and its share of the program.
std::string camera_table(const Shoot& shoot, const Edit& edit);

/// "wide", or the names of the microphones that a camera shows.
std::string framing_text(const Shoot& shoot, const Framing& framing);

}  // namespace fieldloom::clients::room
