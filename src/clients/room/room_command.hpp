#pragma once

#include "fieldloom/clients/room/options.hpp"
#include "fieldloom/core/command.hpp"

namespace fieldloom::clients::room {

/// `fieldloom room` with files: stems, mix, edit, timelines, report, program and receipt, in that order.
core::ExitCode run_room(const Options& options);

}  // namespace fieldloom::clients::room
