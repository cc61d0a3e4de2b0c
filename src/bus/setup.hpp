#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace fieldloom::bus {

constexpr const char* default_name = "program";

enum class SoundKind : std::uint32_t {
    stem,
    mix,
    bed,  ///< First-order AmbiX: W, Y, Z and X.
};

/// One entry in the list that "Fieldloom Stem" offers. OBS remembers it by its kind and name.
struct Sound {
    std::string name;
    SoundKind kind = SoundKind::stem;
    std::uint32_t channels = 1;
};

/// What a bus carries besides the program's picture. It is fixed for the run.
struct Setup {
    std::string name = default_name;
    std::uint32_t sample_rate = 48000;  ///< Of every sound.
    std::vector<Sound> sounds;
    std::vector<std::string> cameras;
};

}  // namespace fieldloom::bus
