#pragma once

#include "fieldloom/clients/rig/live/options.hpp"
#include "fieldloom/core/command.hpp"

namespace fieldloom::clients::rig {

/// Runs the live room until it ends.
core::ExitCode run_show(const LiveOptions& options);

}  // namespace fieldloom::clients::rig
