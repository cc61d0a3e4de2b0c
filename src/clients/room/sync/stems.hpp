#pragma once

#include "fieldloom/clients/room/sync/placement.hpp"
#include "fieldloom/clients/room/sync/shoot.hpp"

namespace fieldloom::clients::room {

/// The disk space that the shoot's stems take.
double stem_bytes(const Shoot& shoot);

/// Decodes every placed clip again and writes the stems, in parallel. None gets its name until all are whole.
void write_stems(const Shoot& shoot, const PlacedTakes& placed);

}  // namespace fieldloom::clients::room
