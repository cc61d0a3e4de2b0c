#pragma once

namespace fieldloom::core {

/// From now on SIGINT, SIGTERM and SIGHUP only set the flag that stop_requested() reads.
void catch_stop_signals();
bool stop_requested();

}  // namespace fieldloom::core
