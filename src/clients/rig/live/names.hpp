#pragma once

namespace fieldloom::room {}
namespace fieldloom::clients::room {}

// Among the clients, `room` would otherwise mean the client for files.
namespace fieldloom::clients::rig {
namespace room = fieldloom::room;
namespace files = fieldloom::clients::room;
}  // namespace fieldloom::clients::rig
