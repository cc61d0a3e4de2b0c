#pragma once

#include "fieldloom/clients/rig/live/options.hpp"
#include "fieldloom/core/command.hpp"

namespace fieldloom::clients::rig {

core::ExitCode run_show(const LiveOptions& options);

/// `fieldloom room RIG.toml`.
core::ExitCode run_live_room(int argc, char** argv);

}  // namespace fieldloom::clients::rig
