#pragma once

#include "fieldloom/core/command.hpp"

// `argv` is the whole command line.
namespace fieldloom::clients::rig {

core::ExitCode run_node(int argc, char** argv);

}  // namespace fieldloom::clients::rig
