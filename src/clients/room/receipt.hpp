#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "fieldloom/clients/room/mix/mix.hpp"
#include "fieldloom/clients/room/program/record.hpp"
#include "fieldloom/clients/room/sync/shoot.hpp"

namespace fieldloom::clients::room {

/// What has been played to OBS so far.
struct Playback {
    double played_s = 0;
    std::int64_t late_frames = 0;          ///< They were left out.
    std::optional<ProgramRecord> program;  ///< Empty with --no-video.
    std::string obs;                       ///< The bus's own receipt, as JSON.
};

/// What a run of `room` did.
struct Receipt {
    MixRecord mix;
    Edit edit;
    Span range;                            ///< Of the program, on the timeline.
    std::optional<ProgramRecord> program;  ///< Empty with --no-video.
    std::optional<Playback> playback;
    std::vector<std::filesystem::path> outputs;
    std::vector<std::pair<std::string, double>> stages_s;  ///< Wall time, in order.
};

/// The text of receipt.json; docs/formats.md describes it. The outputs must be on disk.
std::string receipt_json(const Shoot& shoot, const Receipt& receipt);

}  // namespace fieldloom::clients::room
