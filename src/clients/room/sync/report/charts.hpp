#pragma once

#include <string>

#include "fieldloom/clients/room/sync/shoot.hpp"

// The report's pictures, as HTML. All share one time axis, which counts from the start of the stems.
namespace fieldloom::clients::room {

/// A row of clips for each device, with its dropouts, under the program's cuts.
std::string timeline_chart(const Shoot& shoot, const Edit& edit);

/// For each device that was locked by sound, its drift and the confidence in it over time. Empty if there is none.
std::string clock_charts(const Shoot& shoot);

}  // namespace fieldloom::clients::room
