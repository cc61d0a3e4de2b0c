#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fieldloom/clients/rig/live/names.hpp"
#include "fieldloom/clients/rig/live/recording.hpp"
#include "fieldloom/clients/room/program/record.hpp"
#include "fieldloom/core/value.hpp"
#include "fieldloom/room/director.hpp"

namespace fieldloom::clients::rig {

/// What the picture thread has done so far.
struct PictureAccount {
    std::vector<std::string> cameras;
    std::vector<room::Cut> cuts;
    std::optional<files::ProgramRecord> program;
    std::optional<files::ProgramRecord> window;
};

/// A live run as it stands.
struct Account {
    const room::Rig& rig;
    const room::Engine& engine;
    const Recording& recording;
    std::string calibration;  ///< Its id, if one is in use.
    std::uint64_t time_reference = 0;
    bool has_ended = false;
    PictureAccount pictures;
    core::Value obs;  ///< The bus's receipt, or nil.
};

/// The texts of sync.json and receipt.json; docs/formats.md describes them.
std::string sync_json(const Account& account);
std::string receipt_json(const Account& account);

}  // namespace fieldloom::clients::rig
