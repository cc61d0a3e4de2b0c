#pragma once

#include <span>

#include "fieldloom/audio/mix/speech.hpp"
#include "fieldloom/clients/room/sync/shoot.hpp"

namespace fieldloom::clients::room {

/// Finds whom each camera shows from the motion in its picture, and has the director cut the whole timeline.
/// The format is that of the main camera, which is the one longest on air. `given` is empty or has one framing for
/// each camera, empty unless the user gave it. Shows progress, and warns of video that cannot be used.
Edit make_edit(const Shoot& shoot, std::span<const audio::Speech> speech, std::span<const Framing> given);

}  // namespace fieldloom::clients::room
