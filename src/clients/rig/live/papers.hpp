#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "fieldloom/clients/rig/live/names.hpp"
#include "fieldloom/clients/rig/live/recording.hpp"
#include "fieldloom/clients/room/program/record.hpp"
#include "fieldloom/room/director.hpp"

namespace fieldloom::clients::rig {

/// What the picture thread has done so far.
struct PictureAccount {
    std::vector<std::string> cameras;
    std::vector<room::Cut> cuts;
    std::optional<files::ProgramRecord> program;
    std::optional<files::ProgramRecord> window;
};

class FieldWatch;
class ObsOutput;

/// What the papers tell of. All of it must outlive them.
struct Run {
    const room::Rig& rig;
    const room::Engine& engine;
    Recording& recording;
    std::string calibration;  ///< Its id, if one is in use.
    std::uint64_t time_reference = 0;
    const ObsOutput* obs = nullptr;
    const FieldWatch* field = nullptr;
};

/// Keeps a recording's sync.json, receipt.json and field.json current. docs/formats.md describes them.
class Papers {
public:
    explicit Papers(Run run) : run_(std::move(run)) {}

    std::uint64_t time_reference() const { return run_.time_reference; }
    /// On the picture thread.
    void note(PictureAccount pictures);

    /// One thread at a time. Throws core::Failure.
    void write(bool has_ended);
    /// Writes them as part of the running recording, and returns the host time at which to call again.
    double keep(double host_s);

private:
    Run run_;
    std::mutex mutex_;  ///< Guards the next.
    PictureAccount pictures_;
};

}  // namespace fieldloom::clients::rig
