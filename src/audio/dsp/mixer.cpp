#include "fieldloom/audio/dsp/mixer.hpp"

#include <numeric>

#include "fieldloom/audio/mix/mixdown.hpp"

namespace fieldloom::audio::dsp {
namespace {

constexpr float opening_s = 0.004F;
constexpr float closing_s = 0.12F;
constexpr float muffling_s = 0.01F;
constexpr double below_calls_hz = 1200;
constexpr float level_memory_s = 8;
constexpr float trim_memory_s = 6;
constexpr float most_level = 100;
constexpr float most_trim = 4;
/// A steady sound above about -40 LUFS is meant to be heard; a fainter one is the room's noise.
constexpr float steady_power = 6e-5F;

float weighted_power(Cascade& weighting, Step samples) {
    weighting.process(samples);
    return std::inner_product(samples.begin(), samples.end(), samples.begin(), 0.F) / step_size + 1e-20F;
}

}  // namespace

Mixer::Mixer(const ChainSetup& setup)
    : step_s_(static_cast<float>(step_size) / setup.sample_rate),
      // BS.1770 adds the two channels, and takes off 0.691 dB.
      target_power_(db_to_power(static_cast<float>(setup.loudness_lufs) + 0.691F) / 2),
      limiter_(setup.sample_rate, db_to_amplitude(mix_ceiling_dbtp)),
      weighting_(k_weighting(setup.sample_rate)) {
    for (const SourceSetup& source : setup.sources) {
        strips_.push_back({.in_mix = source.in_mix,
                           .always_open = source.always_open,
                           .offset = db_to_amplitude(source.gain_db),
                           .dc_blocker = dc_blocker(setup.sample_rate),
                           .weighting = weighting_,
                           .below_calls = low_pass(below_calls_hz, setup.sample_rate)});
    }
}

void Mixer::process(std::span<const Step> stems, const Talkers& talkers, Step& mix) noexcept {
    choose_held(talkers);
    mix.fill(0);
    for (std::size_t source = 0; source < strips_.size(); ++source) {
        Strip& strip = strips_[source];
        if (!strip.in_mix) continue;
        Step samples = stems[source];
        strip.dc_blocker.process(samples);
        keep_calls_out(strip, samples);
        const bool is_open = strip.always_open || talkers.is_talking(source) || held_ == source;
        // What is left of cancelled calls may pass for talk, and must not raise a silent room.
        if (is_open && !strip.always_open && !strip.has_calls)
            follow_level(strip, samples, talkers.is_talking(source) && talkers.has_voice(source));
        strip.opening = std::clamp(strip.opening + step_s_ / (is_open ? opening_s : -closing_s), 0.F, 1.F);

        const float gain = strip.opening * strip.level * strip.offset * trim_;
        strip.is_heard = gain > 0 || strip.gain > 0;
        if (!strip.is_heard) continue;
        strip.part.fill(0);
        add_ramped(samples, strip.gain, gain, strip.part);
        strip.gain = gain;
        add_ramped(strip.part, 1, 1, mix);
    }
    limiter_.process(mix);
    follow_loudness(mix);
}

void Mixer::choose_held(const Talkers& talkers) {
    const auto can_hold = [&](std::optional<std::size_t> source) {
        return source && strips_[*source].in_mix && talkers.is_present(*source);
    };
    if (can_hold(talkers.leader())) held_ = talkers.leader();
    for (std::size_t source = 0; source < strips_.size() && !can_hold(held_); ++source) {
        if (can_hold(source)) held_ = source;
    }
}

void Mixer::keep_calls_out(Strip& strip, Step& samples) const {
    if (!strip.has_calls && strip.muffling == 0) return;
    const float before = strip.muffling;
    strip.muffling = std::clamp(before + step_s_ / (strip.has_calls ? muffling_s : -muffling_s), 0.F, 1.F);
    Step change = samples;
    strip.below_calls.process(change);
    add_ramped(samples, -1, -1, change);
    add_ramped(change, before, strip.muffling, samples);
}

void Mixer::follow_level(Strip& strip, const Step& samples, bool is_talking) const {
    const float power = weighted_power(strip.weighting, samples);
    strip.recent_power += (power - strip.recent_power) * step_s_ / 0.4F;
    strip.has_talked |= is_talking;
    if (!is_talking && (strip.has_talked || strip.recent_power < steady_power)) return;

    RunningMean& speech = strip.speech_power;
    // Far more than was expected, as when the first sound was only a rustle, starts the count anew.
    if (strip.recent_power > 8 * speech.value) speech.count = std::min(speech.count, 0.4F / step_s_);
    speech.add(power, level_memory_s / step_s_);
    const float wanted = std::min(most_level, std::sqrt(target_power_ / speech.value));
    // About 25 dB a second up, and 90 down.
    strip.level = std::clamp(wanted, strip.level * (1 - 10 * step_s_), strip.level * (1 + 3 * step_s_));
}

/// Makes up for what the levels cannot know: the limiter, crosstalk, and sources that are always open.
void Mixer::follow_loudness(const Step& mix) {
    momentary_power_ += (weighted_power(weighting_, mix) - momentary_power_) * step_s_ / 0.12F;
    const float ratio = momentary_power_ / target_power_;
    // Pauses do not count, as in BS.1770's gate.
    if (ratio < 0.14F) return;
    trim_ =
        std::clamp(trim_ * (1 + (1 - std::min(ratio, 8.F)) * step_s_ / (2 * trim_memory_s)), 1 / most_trim, most_trim);
}

}  // namespace fieldloom::audio::dsp
