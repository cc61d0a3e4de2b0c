#pragma once

#include "fieldloom/clients/rig/codecs.hpp"

namespace fieldloom::clients::rig {

/// See Codecs::open_feeds().
std::unique_ptr<room::Input> receive_feeds(const room::Rig& rig, room::Intake& intake);

}  // namespace fieldloom::clients::rig
