#pragma once

#include <memory>

#include "fieldloom/clients/room/program/program.hpp"

namespace fieldloom::clients::room {

/// States the edit's cuts for the setup's frames, of which it may be spared any. Cameras need no GPU. Where none
/// recorded, it states the spectrum, or black with a warning if no Vulkan driver can draw that; a shoot without
/// cameras is all spectrum. Shoot and setup must outlive it.
std::unique_ptr<host::Client> make_program_client(const Shoot& shoot, const Edit& edit, const ProgramSetup& setup);

}  // namespace fieldloom::clients::room
