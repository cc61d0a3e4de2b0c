#pragma once

#include <span>

#include "fieldloom/audio/time_map.hpp"
#include "fieldloom/clients/room/sync/shoot.hpp"
#include "fieldloom/media/sound_decoder.hpp"

namespace fieldloom::clients::room {

/// The stretch of a take's map from one source second to another, counted from the first of them.
audio::TimeMap part_of_map(const audio::TimeMap& map, double from_s, double to_s);

/// Container time to timeline for the picture, which follows its own sound: see Clip::picture_map.
/// Where sound was lost and the timestamps say so, the picture runs on; where they do not, it jumps with the sound.
audio::TimeMap picture_map(const audio::TimeMap& sound, std::span<const media::Stamp> stamps,
                           const media::VideoInfo& video);

}  // namespace fieldloom::clients::room
