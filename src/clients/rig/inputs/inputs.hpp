#pragma once

#include <functional>
#include <memory>

#include "fieldloom/clients/rig/live/names.hpp"
#include "fieldloom/room/live/intake.hpp"
#include "fieldloom/room/live/output.hpp"
#include "fieldloom/room/live/status.hpp"

namespace fieldloom::clients::rig {

/// Gives the room's latest state, on any thread.
using StatusSource = std::function<room::Status()>;

bool has_source(const room::Rig& rig, room::SourceKind kind);

/// Starts the rig's microphones, loopbacks, cameras, streams and server, and its loudspeakers if there is a `feed`
/// and no simulated room to play it in.
/// A device that is missing is waited for. `status` may be empty. The intake must outlive the result. Throws
/// core::BadInput for an address that cannot be used, and core::Failure if PipeWire is needed and not running.
std::unique_ptr<room::Input> open_inputs(const room::Rig& rig, room::Intake& intake, const StatusSource& status,
                                         const room::LoudspeakerFeed& feed);

/// Shows each stem, the mix and the bed as a PipeWire source. Throws core::Failure if PipeWire is not running.
std::unique_ptr<room::Output> open_pipewire_outputs(const room::Rig& rig);

}  // namespace fieldloom::clients::rig
