#pragma once

#include <memory>

#include "fieldloom/audio/dsp/chain.hpp"
#include "fieldloom/audio/mix/plan.hpp"
#include "fieldloom/clients/room/options.hpp"
#include "fieldloom/clients/room/sync/output_folder.hpp"

namespace fieldloom::clients::room {

/// A microphone's sound after separation, correction and its patch.
struct ProcessedStem {
    std::size_t microphone = 0;
    std::filesystem::path path;
    float level = 1;  ///< By how much correction and the patch multiplied its loudness, as an amplitude.
};

/// What the options ask to be done to a shoot's sound, through the chain that the live room uses.
class Processing {
public:
    /// Reads the responses and compiles the patches. Throws BadInput if an option is wrong. Writes nothing.
    Processing(const SoundOptions& options, const Shoot& shoot);

    /// Has a source for each of the shoot's microphones.
    const audio::dsp::ChainSetup& setup() const { return setup_; }

    /// Writes NAME-processed.wav for each microphone that something is done to. Only those with a talker of their
    /// own are separated. `speech` is in timeline seconds. Call it once.
    std::vector<ProcessedStem> write(std::span<const audio::Speech> speech, OutputFolder& out);

private:
    const Shoot& shoot_;
    bool separate_;
    audio::dsp::ChainSetup setup_;
    std::vector<std::size_t> shaped_;  ///< The microphones that have a response or a patch.
    std::unique_ptr<audio::dsp::Chain> shaper_;
};

}  // namespace fieldloom::clients::room
