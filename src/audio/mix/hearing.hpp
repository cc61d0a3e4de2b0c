#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "fieldloom/audio/fft.hpp"

// The mix decides in ticks of 20 ms and judges microphones in beats of half a second, both counted from the mix's
// sample 0.
namespace fieldloom::audio {

constexpr int ticks_per_second = 50;
constexpr int ticks_per_beat = 25;

/// A tick is a whole number of samples, so at a rate such as 48,048 Hz it is a little short.
constexpr int samples_per_tick(int sample_rate) {
    return sample_rate / ticks_per_second;
}

constexpr double seconds_per_tick(int sample_rate) {
    return static_cast<double>(samples_per_tick(sample_rate)) / sample_rate;
}

/// From `first` up to, but not including, `end`.
struct Ticks {
    int first = 0;
    int end = 0;

    int size() const { return end - first; }
    Ticks within(Ticks bounds) const { return {std::max(first, bounds.first), std::min(end, bounds.end)}; }
    Ticks widened(int before, int after) const { return {first - before, end + after}; }
};

constexpr float silence_db = -200;

inline float power_to_db(double power) {
    return std::max(silence_db, 10 * std::log10(static_cast<float>(power)));
}

inline float db_to_power(float db) {
    return std::exp(db * 0.230258509F);
}

inline float db_to_amplitude(double db) {
    return db_to_power(static_cast<float>(db / 2));
}

/// A mean square, in one byte, to the nearest decibel.
class Level {
public:
    Level() = default;
    explicit Level(double power);

    float db() const { return silence_db + step_; }
    float power() const { return powers[step_]; }
    bool operator<(Level other) const { return step_ < other.step_; }

private:
    static const std::array<float, 256> powers;
    std::uint8_t step_ = 0;
};

/// From 200 Hz to 7 kHz, each about three quarters of an octave.
constexpr std::size_t voice_band_count = 7;
constexpr std::array<float, voice_band_count + 1> band_edges_hz{200, 400, 700, 1100, 1700, 2600, 4000, 7000};
template <typename Value>
using VoiceBands = std::array<Value, voice_band_count>;

/// What a microphone picked up in one tick.
struct Sound {
    VoiceBands<Level> bands;
    Level level;              ///< From 200 Hz to 4 kHz.
    Level loudness;           ///< K-weighted.
    bool voiced : 1 = false;  ///< It has a pitch, as a vowel does.
    bool heard : 1 = false;   ///< It stands out from the noise. Set by Hearing::settle().
};

/// All that the mix remembers of a microphone: about 2 MB an hour.
struct Hearing {
    int first_beat = 0;
    std::vector<Sound> sounds;  ///< One for each tick from the start of `first_beat`.
    /// One for each beat: how deep, in decibels, the sound dips after its peaks in the second that ends with it.
    /// Echoes fill the dips, so this rises as a microphone nears the talker, whatever its gain or colouring.
    std::vector<float> clarity;
    std::vector<VoiceBands<Level>> noise;  ///< One for each beat. Set by settle().
    float dc_offset = 0;
    std::vector<Ticks> working;  ///< In order: where it recorded and was alive.

    Ticks extent() const {
        return {first_beat * ticks_per_beat, first_beat * ticks_per_beat + static_cast<int>(sounds.size())};
    }

    /// Silence outside the extent.
    Sound at(int tick) const {
        const auto index = static_cast<std::size_t>(tick - first_beat * ticks_per_beat);
        return index < sounds.size() ? sounds[index] : Sound{};
    }

    bool works_throughout(Ticks ticks) const;

    /// Finds the noise floor, marks what stands out from it, and takes out of `working` any time in which the
    /// microphone had died.
    void settle();
};

/// Reduces one microphone's samples to a Hearing as they come, 10 ms behind them.
class Listener {
public:
    /// The first sample pushed is the first of `first_beat`.
    Listener(int sample_rate, int first_beat);

    void push(std::span<const float> samples);
    /// All but `working`, which only the caller knows.
    Hearing finish() &&;

private:
    void measure(std::span<const float> samples);
    bool has_pitch();
    float clarity() const;

    std::size_t hop_;
    RealFft spectrum_;
    RealFft correlation_;
    float bin_hz_;
    std::span<const float> window_;
    std::vector<float> loudness_weights_;
    std::vector<float> power_;
    std::vector<float> pending_;
    /// Rings over the last second: each band's recent peak, and how far below it the band was.
    std::array<VoiceBands<float>, ticks_per_second> peak_db_{};
    std::array<VoiceBands<float>, ticks_per_second> dip_db_{};
    double dc_sum_ = 0;
    int dc_count_ = 0;
    Hearing hearing_;
};

}  // namespace fieldloom::audio
