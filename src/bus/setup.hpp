#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace fieldloom::bus {

constexpr const char* default_name = "program";

/// Throws core::BadInput unless the user's word for --bus is a name that a bus can have.
std::string checked_name(std::string name);

enum class SoundKind : std::uint32_t {
    stem,
    mix,
    bed,  ///< First-order AmbiX: W, Y, Z and X.
};

/// One entry in the list that "Fieldloom Stem" offers. OBS remembers it by its name, which for the mix and the
/// bed is "mix" and "bed".
struct Sound {
    std::string name;
    SoundKind kind = SoundKind::stem;
    std::uint32_t channels = 1;  ///< 1 or 2; a bed has 4.
};

/// What a bus carries besides the program's picture. Sounds and cameras may be added later, and none ever leaves.
struct Setup {
    std::string name = default_name;
    std::uint32_t sample_rate = 48000;  ///< Of every sound.
    std::vector<Sound> sounds;
    std::vector<std::string> cameras;
};

}  // namespace fieldloom::bus
