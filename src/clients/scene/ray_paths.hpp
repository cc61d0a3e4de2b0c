#pragma once

#include "fieldloom/scene/optics/optics.hpp"

namespace fieldloom::clients::scene {

/// The middle row and column of the scene's camera's rays, and the outlines of media and portals, as dotted lines in
/// the engine's axes and the file's lengths.
std::vector<evidence::Splat> dot_ray_paths(const fieldloom::scene::Optics& optics);

}  // namespace fieldloom::clients::scene
