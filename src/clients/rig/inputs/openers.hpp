#pragma once

#include "fieldloom/clients/rig/inputs/inputs.hpp"

// The parts of open_inputs(). Each gives null if the rig has nothing for it.
namespace fieldloom::clients::rig {

std::unique_ptr<room::Input> open_sound_devices(const room::Rig& rig, room::Intake& intake,
                                                const room::LoudspeakerFeed& feed);
std::unique_ptr<room::Input> open_cameras(const room::Rig& rig, room::Intake& intake);
std::unique_ptr<room::Input> open_server(const room::Rig& rig, room::Intake& intake, const StatusSource& status);

}  // namespace fieldloom::clients::rig
