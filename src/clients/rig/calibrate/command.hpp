#pragma once

#include "fieldloom/core/command.hpp"

namespace fieldloom::clients::rig {

/// `fieldloom calibrate RIG.toml`.
core::ExitCode run_calibrate(int argc, char** argv);

}  // namespace fieldloom::clients::rig
