#pragma once

#include "fieldloom/clients/room/program/record.hpp"
#include "fieldloom/clients/room/sync/json.hpp"

// Heavy: include it only where a receipt is made.
namespace fieldloom::clients::room {

inline void add_record(Json& program, const ProgramRecord& record) {
    program["frames"] = record.frames;
    program["device"] = record.device;
    program["lowerings"] = record.lowerings;
    program["deferrals"] = record.deferrals;
    program["mean_frame_ms"] = record.mean_frame_ms;
    program["worst_frame_ms"] = record.worst_frame_ms;
}

}  // namespace fieldloom::clients::room
