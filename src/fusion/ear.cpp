#include "fieldloom/fusion/ear.hpp"

namespace fieldloom::fusion {

Ear::Ear(ListeningSetup setup, int first_voice)
    : locator_(std::move(setup.array), setup.sample_rate),
      sample_rate_(setup.sample_rate),
      start_s_(setup.start_s),
      first_voice_(first_voice),
      next_voice_(first_voice) {
    for (std::string& name : setup.names)
        recorded_.push_back({Cue::sound, std::move(name), setup.calibration, {-1e9, -1e9}});
}

void Ear::hear(std::span<const std::span<const float>> channels,
               std::span<const std::optional<evidence::Provenance>> blocks) {
    const double from_s = start_s_ + static_cast<double>(frames_) / sample_rate_;
    frames_ += std::ssize(channels.front());
    const double to_s = start_s_ + static_cast<double>(frames_) / sample_rate_;
    for (std::size_t microphone = 0; microphone < recorded_.size(); ++microphone) {
        if (!blocks[microphone]) continue;
        recorded_[microphone].room_time = {from_s, to_s};
        recorded_[microphone].provenance = *blocks[microphone];
    }
    std::erase_if(voices_, [&](const auto& entry) { return entry.second.sighting.time_s + evidence_lasts_s < to_s; });
    for (audio::Sighting& sighting : locator_.hear(channels)) {
        if (!sighting.is_sure) continue;
        sighting.source += first_voice_;
        next_voice_ = std::max(next_voice_, sighting.source + 1);
        Voice& voice = voices_[sighting.source] = {sighting};
        voice.sighting.time_s += start_s_;
        for (const Support& support : recorded_) {
            if (support.room_time.to_s > voice.sighting.time_s) voice.support.emplace_back(support).cue = Cue::voice;
        }
    }
}

}  // namespace fieldloom::fusion
