#pragma once

#include <optional>

#include "fieldloom/audio/locate/correlations.hpp"

namespace fieldloom::audio {

struct Mirror {
    glm::dvec3 point{0};
    glm::dvec3 normal{0, 0, 1};  ///< A unit vector toward the side that is heard.
};

struct Echo {
    double offset_m = 0;      ///< How far in front of the given plane the sound turned.
    double significance = 0;  ///< In standard deviations of what parallel planes nearby give.
    double strength = 0;      ///< Its correlation over the direct sound's, had both come equally far.
};

/// Looks for a source's echo off a plane, or one within 3 cm of it, as one microphone's direct sound against another's
/// reflection. Empty if it does not stand out.
std::optional<Echo> find_echo(const Array& array, const Correlations& heard, glm::dvec3 source, const Mirror& mirror);

}  // namespace fieldloom::audio
