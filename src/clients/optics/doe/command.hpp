#pragma once

#include "fieldloom/core/command.hpp"

namespace fieldloom::clients::optics {

core::ExitCode doe_command(int argc, char** argv);

}  // namespace fieldloom::clients::optics
