#pragma once

#include <span>
#include <vector>

#include "fieldloom/audio/dsp/filters.hpp"
#include "fieldloom/audio/dsp/talkers.hpp"

namespace fieldloom::audio::dsp {

/// The live mix, with no look at what is to come: opens the microphones of those who speak, brings each talker to
/// the set loudness, and limits the sum. Its output is `Limiter::latency` late.
class Mixer {
public:
    explicit Mixer(const ChainSetup& setup);

    void process(std::span<const Step> stems, const Talkers& talkers, Step& mix) noexcept;
    /// See StemInput::has_calls.
    void muffle(std::size_t source, bool has_calls) { strips_[source].has_calls = has_calls; }

    /// What that source gave to the latest step, before the limiter; null if it was closed.
    const Step* part(std::size_t source) const { return strips_[source].is_heard ? &strips_[source].part : nullptr; }

private:
    struct Strip {
        bool in_mix = true;
        bool always_open = false;
        float offset = 1;
        Cascade dc_blocker;
        Cascade weighting;
        Cascade below_calls;
        bool has_calls = false;
        float muffling = 0;
        RunningMean speech_power;  ///< K-weighted.
        float recent_power = 0;
        bool has_talked = false;
        float level = 1;
        float opening = 0;
        float gain = 0;
        bool is_heard = false;
        Step part{};
    };

    void choose_held(const Talkers& talkers);
    void keep_calls_out(Strip& strip, Step& samples) const;
    void follow_level(Strip& strip, const Step& samples, bool is_talking) const;
    void follow_loudness(const Step& mix);

    float step_s_;
    float target_power_;
    std::vector<Strip> strips_;
    std::optional<std::size_t> held_;  ///< Stays open through a pause, so that the room never falls dead.
    Limiter limiter_;
    Cascade weighting_;
    float momentary_power_ = 0;
    float trim_ = 1;
};

}  // namespace fieldloom::audio::dsp
