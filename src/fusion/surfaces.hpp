#pragma once

#include "fieldloom/fusion/ear.hpp"
#include "fieldloom/fusion/eye.hpp"

namespace fieldloom::fusion {

/// The surface that a marker is stuck to, if it is both seen and heard: features around the marker must lie in its
/// plane for two cameras, and a talker's voice must come back off that plane. A picture alone could be a print or a
/// curtain, and an echo alone has no edges.
std::optional<Finding> find_surface(const Finding& marker, std::span<const Eye> eyes, const Ear& ear, double time_s);

}  // namespace fieldloom::fusion
