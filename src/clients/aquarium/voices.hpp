#pragma once

#include "bodies.hpp"

namespace fieldloom::aquarium {

/// From 0 to 1: how loudly the body sings at that time, and so how brightly it glows.
float signal_of(const Body& body, double time_s);

/// Adds the body's voice to the turn's sound, as heard from the camera. `cycles` is its oscillator's phase, which
/// it returns advanced, so that a change of pitch makes no click.
double sing(const Body& body, glm::vec3 place, double cycles, sdk::Turn& turn);

/// Rounds off the peaks of many voices at once.
void soften(std::span<float> sound);

}  // namespace fieldloom::aquarium
