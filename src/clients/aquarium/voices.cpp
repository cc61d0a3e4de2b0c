#include "voices.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <utility>

namespace fieldloom::aquarium {
namespace {

constexpr double turn_radians = 2 * std::numbers::pi;
constexpr float loudness = 0.16F;
constexpr float half_loud_distance = 8;
constexpr int samples_a_block = 64;  // The signal is slow, so within a block a line follows it.

using Block = std::array<float, samples_a_block>;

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
    // Every block is the same few turns of the oscillator from another starting angle, which the compiler vectorises.
    Block sines{};
    Block cosines{};
    const std::complex<double> advance = std::polar(1.0, turn_radians * cycles_a_sample);
    std::complex<double> turned = 1;
    for (int at = 0; at < samples_a_block; ++at, turned *= advance) {
        sines[at] = static_cast<float>(turned.imag());
        cosines[at] = static_cast<float>(turned.real());
    }
    std::complex<double> phasor = std::polar(1.0, turn_radians * cycles);
    const std::int64_t samples = std::ssize(turn.sound) / 2;
    float next_level = signal_at(0);
    for (std::int64_t first = 0; first < samples; first += samples_a_block, phasor *= turned) {
        const float first_level = std::exchange(next_level, signal_at(first + samples_a_block));
        const std::complex<float> start(phasor);
        Block block;
        for (int at = 0; at < samples_a_block; ++at) {
            const float level = first_level + (next_level - first_level) * static_cast<float>(at) / samples_a_block;
            const float sine = start.imag() * cosines[at] + start.real() * sines[at];
            const float cosine = start.real() * cosines[at] - start.imag() * sines[at];
            // The second and third harmonics, which come up as the call does.
            const float overtones = sine * cosine + 0.25F * sine * (3 - 4 * sine * sine);
            block[at] = level * (sine + level * timbre.brightness * overtones);
        }
        for (std::int64_t at = first; at < std::min(first + samples_a_block, samples); ++at) {
            turn.sound[2 * at] += left * block[at - first];
            turn.sound[2 * at + 1] += right * block[at - first];
        }
    }
    return std::fmod(cycles + cycles_a_sample * static_cast<double>(samples), 1);
}

void soften(std::span<float> sound) {
    for (float& sample : sound) sample /= std::sqrt(1 + sample * sample);
}

}  // namespace fieldloom::aquarium
