#pragma once

#include "fieldloom/clients/room/sync/output_folder.hpp"
#include "fieldloom/clients/room/sync/placement.hpp"
#include "fieldloom/clients/room/sync/shoot.hpp"

namespace fieldloom::clients::room {

/// From a shoot's placed clips, works out its timeline, stems, microphones and cameras. Writes nothing.
void assemble(Shoot& shoot, const PlacedTakes& placed, OutputFolder& out);

/// The stems' rate for a reference of this rate: its own, so that it passes untouched, unless that is below CD rate.
int stem_rate(int reference_rate);

}  // namespace fieldloom::clients::room
