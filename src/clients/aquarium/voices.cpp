#include "voices.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>

namespace fieldloom::aquarium {
namespace {

constexpr double turn_radians = 2 * std::numbers::pi;
constexpr float loudness = 0.16F;
constexpr float half_loud_distance = 8;
constexpr std::int64_t samples_a_block = 64;  // The signal is slow, so within a block a line follows it.

struct Timbre {
    double period_s;   ///< Between calls.
    double attack;     ///< The share of the period in which a call swells.
    float brightness;  ///< Of the overtones.
    float gain;
};

constexpr std::array<Timbre, 7> timbres{{{5, 0.01, 0.5F, 0.5F},
                                         {13, 0.3, 0.9F, 1},
                                         {7, 0.25, 0.2F, 0.7F},
                                         {6, 0.08, 0.35F, 0.6F},
                                         {19, 0.45, 0.4F, 0.4F},
                                         {8, 0.15, 0.1F, 0.3F},
                                         {15, 0.4, 0.7F, 0.25F}}};

const Timbre& timbre_of(const Body& body) {
    return timbres.at(static_cast<std::size_t>(body.species));
}

}  // namespace

float signal_of(const Body& body, double time_s) {
    const Timbre& timbre = timbre_of(body);
    const double along = std::fmod(time_s / (timbre.period_s * (0.8 + 0.4 * body.seed)) + 7 * body.seed, 1);
    const double swell = std::min(along / timbre.attack, 1.0);
    const double fade = std::min((1 - along) / (1 - timbre.attack), 1.0);
    return static_cast<float>(swell * swell * (3 - 2 * swell) * fade * fade * fade);
}

double sing(const Body& body, glm::vec3 place, double cycles, sdk::Turn& turn) {
    const Timbre& timbre = timbre_of(body);
    const glm::vec3 way = place - turn.camera.position;
    const float side = glm::dot(way, turn.camera.right()) / (glm::length(way) + 1);
    const float gain = loudness * timbre.gain * body.glow / (1 + glm::length(way) / half_loud_distance);
    const float left = gain * std::sqrt((1 - side) / 2);
    const float right = gain * std::sqrt((1 + side) / 2);
    const auto signal_at = [&](std::int64_t sample) {
        return signal_of(body, static_cast<double>(turn.first_sample + sample) / sdk::sample_rate);
    };

    const double cycles_a_sample = body.pitch_hz / sdk::sample_rate;
    const std::complex<double> advance = std::polar(1.0, turn_radians * cycles_a_sample);
    std::complex<double> phasor = std::polar(1.0, turn_radians * cycles);
    const std::int64_t samples = std::ssize(turn.sound) / 2;
    for (std::int64_t first = 0; first < samples; first += samples_a_block) {
        float level = signal_at(first);
        const float slope = (signal_at(first + samples_a_block) - level) / samples_a_block;
        for (std::int64_t at = first; at < std::min(first + samples_a_block, samples); ++at) {
            const auto sine = static_cast<float>(phasor.imag());
            const auto cosine = static_cast<float>(phasor.real());
            // The second and third harmonics, which come up as the call does.
            const float overtones = sine * cosine + 0.25F * sine * (3 - 4 * sine * sine);
            const float sample = level * (sine + level * timbre.brightness * overtones);
            turn.sound[2 * at] += left * sample;
            turn.sound[2 * at + 1] += right * sample;
            phasor *= advance;
            level += slope;
        }
    }
    return std::fmod(cycles + cycles_a_sample * static_cast<double>(samples), 1);
}

void soften(std::span<float> sound) {
    for (float& sample : sound) sample /= std::sqrt(1 + sample * sample);
}

}  // namespace fieldloom::aquarium
