#include "fieldloom/room/live/simulation/voice.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace fieldloom::room {

Voice::Voice(std::uint64_t seed, int sample_rate)
    : dice_(seed), sample_rate_(sample_rate), usual_pitch_hz_(dice_.between(100, 210)) {}

void Voice::begin_syllable() {
    const auto samples = [&](double low_s, double high_s) {
        return static_cast<int>(sample_rate_ * dice_.between(low_s, high_s));
    };
    at_ = 0;
    hiss_end_ = samples(0.02, 0.07);
    vowel_end_ = hiss_end_ + samples(0.1, 0.22);
    pause_end_ = vowel_end_ + (dice_.noise() > 0.7 ? samples(0.1, 0.25) : samples(0.01, 0.04));
    pitch_ = static_cast<float>(usual_pitch_hz_ * dice_.between(0.85, 1.2) / sample_rate_);
    glide_ = pitch_ * static_cast<float>(dice_.between(-0.2, 0.15) / (vowel_end_ - hiss_end_));
    level_ = static_cast<float>(dice_.between(0.02, 0.04));
    const std::array centres_hz{dice_.between(300, 800), dice_.between(950, 2200), dice_.between(2400, 3400)};
    for (std::size_t index = 0; index < formants_.size(); ++index) {
        const double radius = std::exp(-std::numbers::pi * (90.0 + 60.0 * static_cast<double>(index)) / sample_rate_);
        const double angle = 2 * std::numbers::pi * centres_hz[index] / sample_rate_;
        formants_[index] = {static_cast<float>(3 * std::sin(angle) / static_cast<double>(index + 1)),
                            static_cast<float>(2 * radius * std::cos(angle)), static_cast<float>(-radius * radius)};
    }
}

float Voice::next_sample() {
    const auto arch = [&](int from, int to) {
        const float share = static_cast<float>(at_ - from) / static_cast<float>(to - from);
        return 4 * share * (1 - share);
    };
    const float noise = dice_.noise();
    const float hiss = (noise + last_noise_) / 2;
    last_noise_ = noise;
    if (at_ < hiss_end_) return 0.5F * level_ * arch(0, hiss_end_) * hiss;
    pitch_ += glide_;
    cycle_ += pitch_;
    float pulse = 0.01F * noise;
    if (cycle_ >= 1) {
        cycle_ -= 1 + 0.01F * noise;
        pulse = 1;
    }
    float sum = 0;
    for (Resonator& formant : formants_) {
        const float value = formant.gain * pulse + formant.first * formant.past[0] + formant.second * formant.past[1];
        formant.past = {value, formant.past[0]};
        sum += value;
    }
    return level_ * arch(hiss_end_, vowel_end_) * sum;
}

void Voice::speak(bool speaking, std::span<float> samples) {
    if (!speaking && at_ == pause_end_) return void(std::ranges::fill(samples, 0.0F));
    for (float& sample : samples) {
        if (at_ == pause_end_ && speaking) begin_syllable();
        sample = at_ < vowel_end_ ? next_sample() : 0;
        if (at_ < pause_end_) ++at_;
    }
}

}  // namespace fieldloom::room
