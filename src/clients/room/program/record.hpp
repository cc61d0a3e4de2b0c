#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace fieldloom::clients::room {

/// What happened, for the receipt.
struct ProgramRecord {
    std::string device;  ///< Empty if no frame needed a GPU.
    std::int64_t frames = 0;
    std::map<std::string, std::int64_t> lowerings;  ///< How often a claim was drawn, by the lowering's name.
    std::map<std::string, std::int64_t> deferrals;  ///< How often a claim was deferred, by reason.
    double mean_frame_ms = 0;                       ///< Wall time from a frame's evidence to its last sink.
    double worst_frame_ms = 0;
};

}  // namespace fieldloom::clients::room
