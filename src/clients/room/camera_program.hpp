#pragma once

#include "fieldloom/clients/room/shoot.hpp"
#include "fieldloom/clients/room/spectrum_program.hpp"

namespace fieldloom::clients::room {

/// States the edit's cuts for the setup's frames, of which it may be spared any. Shoot and setup must outlive it.
std::unique_ptr<host::Client> make_camera_client(const Shoot& shoot, const Edit& edit,
                                                 const SpectrumProgramSetup& setup);

/// Encodes the edit's cuts with the mix, as fast as it can, with a progress bar. The range, size and rate are the
/// setup's. Cameras need no GPU. Where no camera recorded, the picture is the setup's spectrum, or black with a
/// warning if no Vulkan driver can draw it.
ProgramRecord write_camera_program(const Shoot& shoot, const Edit& edit, const SpectrumProgramSetup& setup);

}  // namespace fieldloom::clients::room
