#pragma once

#include <string>

#include "fieldloom/clients/room/sync/shoot.hpp"

namespace fieldloom::clients::room {

/// The text of sync.json; docs/formats.md describes it.
std::string sync_json(const Shoot& shoot);

}  // namespace fieldloom::clients::room
