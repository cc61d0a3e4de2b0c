#pragma once

#include <memory>

#include "fieldloom/clients/room/program/program.hpp"

namespace fieldloom::clients::room {

/// States the stems' spectra for the setup's frames, of which it may be spared any. The setup must outlive it.
std::unique_ptr<host::Client> make_spectrum_client(const ProgramSetup& setup);

}  // namespace fieldloom::clients::room
