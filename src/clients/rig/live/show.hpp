#pragma once

#include "fieldloom/core/command.hpp"

namespace fieldloom::clients::rig {

/// `fieldloom room RIG.toml`.
core::ExitCode run_live_room(int argc, char** argv);

}  // namespace fieldloom::clients::rig
