#pragma once

#include "fieldloom/audio/dsp/setup.hpp"
#include "fieldloom/audio/mix/plan.hpp"
#include "fieldloom/clients/room/sync/output_folder.hpp"

namespace fieldloom::clients::room {

/// The mix before its limiter.
struct MixParts {
    const audio::MixPlan& plan;
    const audio::ReadSource& read;
    std::int64_t first_sample = 0;  ///< The plan's sample at the stems' frame 0.
    double gain_db = 0;
};

/// Writes the mix as bed.wav, in first-order AmbiX, and its fold-down bed-stereo.wav. Returns their paths.
std::vector<std::filesystem::path> write_bed(const MixParts& mix, audio::dsp::ChainSetup setup,
                                             const Timeline& timeline, OutputFolder& out);

}  // namespace fieldloom::clients::room
