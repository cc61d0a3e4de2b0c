#pragma once

#include "fieldloom/evidence/frame.hpp"
#include "fieldloom/room/window.hpp"

namespace fieldloom::room {

/// The bridge's half for cameras, and as pure. Each camera with a frame during `step` adds an observation and a
/// constraint. If that frame has pixels, it also adds one texture and one camera intent, both under the stream's id.
/// Keys and payloads last until the window next changes.
void map_cameras(const Window& window, evidence::TimeRange step, evidence::Frame& frame);

}  // namespace fieldloom::room
