#pragma once

#include <functional>

#include "fieldloom/evidence/camera.hpp"
#include "fieldloom/evidence/frame.hpp"

namespace fieldloom::bench {

struct Shot {
    evidence::Frame frame;
    evidence::Camera camera;
};

/// Gives each frame by its number. A shot lasts until the next call.
using Sequence = std::function<Shot(int number)>;

/// A chequered knot over rough ground, with the camera going round it so fast.
Sequence knot_on_ground(float degrees_a_frame);
/// The same, standing still, while a board slides away from before it.
Sequence uncovering();
/// A spectrum that gains one age in each frame. Its ring is full from the first.
Sequence spectrum(evidence::Extent extent, evidence::Key lowering, float radius, std::uint32_t subdivisions = 0);
/// A turning spiral galaxy.
Sequence galaxy(std::uint32_t splats);

}  // namespace fieldloom::bench
