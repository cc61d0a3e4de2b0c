#pragma once

#include <vector>

#include "fieldloom/clients/room/options.hpp"
#include "fieldloom/clients/room/sync/shoot.hpp"

namespace fieldloom::clients::room {

/// By its name, or as FILE for all of a file's microphones, or as FILE:CHANNEL, counted from 1.
std::vector<std::size_t> find_microphones(const Shoot& shoot, const std::string& word);

/// All of them, for a message.
std::string microphone_names(const Shoot& shoot);

/// Throws BadInput unless every file that --shot and --wide name is a clip with a picture. Needs no placement.
void check_framing_files(const Options& options, const std::vector<Clip>& clips);

/// What --shot and --wide say, with a framing for each camera. Throws BadInput for an unknown microphone.
std::vector<Framing> given_framings(const Options& options, const Shoot& shoot);

}  // namespace fieldloom::clients::room
