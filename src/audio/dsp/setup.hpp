#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <vector>

namespace fieldloom::audio::dsp {

constexpr std::size_t most_sources = 64;
constexpr std::size_t most_separated = 16;
constexpr double lowest_loudness_lufs = -36;
constexpr double highest_loudness_lufs = -10;

/// Metres in the room, with Z up.
using Position = std::array<double, 3>;

/// One point of a measured magnitude response.
struct ResponsePoint {
    double hz = 0;
    double db = 0;  ///< Against any reference: only the shape counts.
};

/// One mono stem.
struct SourceSetup {
    /// The response to flatten, by rising frequency and only where it was usable. Empty for no correction.
    std::vector<ResponsePoint> response;
    /// It takes part in separation, which needs two that do.
    bool separate = false;
    /// A Faust file with one input and one output, or empty.
    std::filesystem::path patch;
    /// Music or a game rather than a microphone: always in the mix, at `gain_db` against its level as it came.
    bool always_open = false;
    bool in_mix = true;
    double gain_db = 0;  ///< In the mix and the bed, on top of the automatic level.
    std::optional<Position> position;
};

/// Whose ears the bed is heard with.
struct Viewpoint {
    /// By default, the middle of the known positions.
    std::optional<Position> position;
    double facing_degrees = 0;  ///< Counter-clockwise from +X.
};

struct ChainSetup {
    int sample_rate = 48000;
    std::vector<SourceSetup> sources;
    double loudness_lufs = -16;  ///< Of the mix on two channels.
    bool bed = false;
    Viewpoint viewpoint;
    /// Reload each patch when it is saved, from a thread of the chain's own. All else is deterministic.
    bool watch_patches = false;
};

}  // namespace fieldloom::audio::dsp
