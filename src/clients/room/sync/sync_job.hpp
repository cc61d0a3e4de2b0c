#pragma once

#include "fieldloom/clients/room/sync/options.hpp"
#include "fieldloom/clients/room/sync/output_folder.hpp"
#include "fieldloom/clients/room/sync/placement.hpp"
#include "fieldloom/clients/room/sync/shoot.hpp"
#include "fieldloom/core/command.hpp"

namespace fieldloom::clients::room {

/// The work that `sync` and `room` share, in steps, so that `room` can refuse between them before anything is written.
class SyncJob {
public:
    /// Finds and probes the inputs and checks the options against them. Writes nothing.
    explicit SyncJob(const SyncOptions& options);

    /// Completes the shoot. `extra_bytes_per_second` is the disk space that the caller's own outputs need.
    void place(double extra_bytes_per_second = 0);
    /// Writes the stems and sync.json, and returns their paths.
    std::vector<std::filesystem::path> write();

    const Shoot& shoot() const { return shoot_; }
    OutputFolder& out() { return out_; }
    /// Partial if a clip is unmatched or a damaged recording was skipped.
    core::ExitCode exit_code() const;

private:
    Shoot shoot_;
    PlacementWishes wishes_;
    OutputFolder out_;
    PlacedTakes placed_;
};

}  // namespace fieldloom::clients::room
