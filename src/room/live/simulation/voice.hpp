#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace fieldloom::room {

/// Marsaglia's xorshift, which gives the same numbers with every standard library.
class Dice {
public:
    explicit Dice(std::uint64_t seed) : state_((seed + 1) * 0x9E3779B97F4A7C15U) {}

    /// From -1 to 1.
    float noise() {
        state_ ^= state_ << 13U;
        state_ ^= state_ >> 7U;
        state_ ^= state_ << 17U;
        return static_cast<float>(static_cast<std::int32_t>(state_ >> 32U)) * 0x1p-31F;
    }
    double between(double low, double high) { return low + (high - low) * (noise() + 1) / 2; }

private:
    std::uint64_t state_;
};

/// Babble that never repeats: syllables of a hiss and a vowel, from pulses through three resonators (Klatt 1980).
class Voice {
public:
    Voice(std::uint64_t seed, int sample_rate);

    /// The next samples, as heard a metre away. It begins no syllable unless `speaking`.
    void speak(bool speaking, std::span<float> samples);

private:
    struct Resonator {
        float gain = 0;
        float first = 0;
        float second = 0;
        std::array<float, 2> past{};
    };

    void begin_syllable();
    float next_sample();

    Dice dice_;
    double sample_rate_;
    double usual_pitch_hz_;
    std::array<Resonator, 3> formants_;
    int at_ = 0;  ///< In the syllable, whose parts end at these samples:
    int hiss_end_ = 0;
    int vowel_end_ = 0;
    int pause_end_ = 0;
    float cycle_ = 0;
    float pitch_ = 0;  ///< Cycles a sample.
    float glide_ = 0;
    float level_ = 0;
    float last_noise_ = 0;
};

}  // namespace fieldloom::room
