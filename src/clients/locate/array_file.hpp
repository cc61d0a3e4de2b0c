#pragma once

#include <filesystem>
#include <vector>

#include "fieldloom/audio/locate/array.hpp"

namespace fieldloom::clients::locate {

struct ArrayFile {
    audio::Array array;
    std::vector<int> channels;    ///< Of the recording, for each microphone.
    bool names_channels = false;  ///< Otherwise microphones take the channels in order.
};

/// Throws core::BadInput, with the file's name, for a mistake or an array that can tell nothing.
ArrayFile read_array(const std::filesystem::path& path);

}  // namespace fieldloom::clients::locate
