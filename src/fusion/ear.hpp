#pragma once

#include <map>

#include "fieldloom/audio/locate/locator.hpp"
#include "fieldloom/fusion/finding.hpp"

namespace fieldloom::fusion {

struct ListeningSetup {
    audio::Array array;
    std::vector<std::string> names;  ///< One for each microphone.
    std::string calibration;         ///< What took the clocks out of the microphones' delays.
    int sample_rate = 48000;
    double start_s = 0;  ///< Of the first sample that it will get.
};

/// What the microphones have lately observed, together.
class Ear {
public:
    struct Voice {
        audio::Sighting sighting;  ///< Its time is the room's.
        std::vector<Support> support;
    };

    /// Voices are numbered from `first_voice`.
    Ear(ListeningSetup setup, int first_voice);

    /// Takes the next aligned samples of each microphone, and the numbers of the blocks that they came in. A microphone
    /// with no provenance has a gap, and must be given zeros.
    void hear(std::span<const std::span<const float>> channels,
              std::span<const std::optional<evidence::Provenance>> blocks);

    const audio::Locator& locator() const { return locator_; }
    /// Each source that is sure, as it was last heard.
    const std::map<int, Voice>& voices() const { return voices_; }
    /// Above every number that it has given.
    int next_voice() const { return next_voice_; }
    /// For each microphone, the last stretch that it recorded.
    const std::vector<Support>& recorded() const { return recorded_; }

private:
    audio::Locator locator_;
    double sample_rate_;
    double start_s_;
    int first_voice_;
    int next_voice_;
    std::int64_t frames_ = 0;
    std::vector<Support> recorded_;
    std::map<int, Voice> voices_;
};

}  // namespace fieldloom::fusion
