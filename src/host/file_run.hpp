#pragma once

#include <string>

#include "fieldloom/host/frame_loop.hpp"

namespace fieldloom::host {

struct FileRun {
    Tally tally;
    std::string device;  ///< Empty if no frame needed one.
};

/// Runs one view of a client into a file, as fast as it can. A frame that is one full-size camera passes straight
/// through. The frame loop, and with it Vulkan, starts only when a frame needs drawing.
FileRun run_to_file(Client& client, const Schedule& schedule, const render::ViewSetup& view, const Sink& sink);

}  // namespace fieldloom::host
