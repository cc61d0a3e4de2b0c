#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fieldloom/clients/room/sync/sources/takes.hpp"

namespace fieldloom::clients::room {

struct Device {
    std::vector<std::size_t> takes;       ///< In order of time.
    std::vector<std::string> lane_names;  ///< One for each lane of its takes; unique in the shoot.
};

/// Groups the placed takes by device. Folder, format and name suggest a device; takes that overlap in time disprove it.
std::vector<Device> group_devices(std::span<const Take> takes, std::span<const Clip> clips);

/// Before anything is placed: a number shared by takes that one device seems to have counted, one after another.
std::vector<std::optional<std::size_t>> likely_devices(std::span<const Take> takes, std::span<const Clip> clips);

/// Where a placed clip lies on the timeline: its sound, or its picture if it has no sound.
Span span_of(const Clip& clip);

}  // namespace fieldloom::clients::room
