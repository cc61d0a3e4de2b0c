#pragma once

#include <filesystem>
#include <vector>

#include "fieldloom/audio/mix/speech.hpp"
#include "fieldloom/clients/room/mix/processing.hpp"

namespace fieldloom::clients::room {

struct MixRecord {
    struct Use {
        double open_s = 0;                ///< How long it is heard in the mix.
        bool inverted = false;            ///< Its polarity was turned round.
        std::filesystem::path processed;  ///< Its stem after processing, if it had any.
    };

    std::vector<Use> microphones;       ///< One for each of Shoot::microphones, which the speech names too.
    std::vector<audio::Speech> speech;  ///< In timeline seconds, in order of start.
    double loudness_lufs = 0;           ///< Minus infinity if the mix is silent, as is its peak.
    double true_peak_dbtp = 0;
    std::filesystem::path bed;                       ///< AmbiX, if it was asked for.
    std::vector<std::filesystem::path> other_files;  ///< Processed stems and the bed, if they were asked for.
};

/// Mixes the stems, which must be on disk, into a 24-bit WAV file with the timeline's frames and two equal channels.
/// A processed stem takes the place of its raw one. Shows progress, and warns if the target loudness is out of reach.
MixRecord write_mix(const Shoot& shoot, const std::filesystem::path& destination, Processing& processing,
                    OutputFolder& out);

}  // namespace fieldloom::clients::room
