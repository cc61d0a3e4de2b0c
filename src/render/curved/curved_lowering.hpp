#pragma once

#include "fieldloom/render/lowering.hpp"

namespace fieldloom::render {

/// Traces one sample a pixel through the media, objects and sky that share a world (optics/look/live.hpp). It compiles
/// its kernel when first used, and again for a world with other kinds of things in it.
std::unique_ptr<Lowering> make_curved_lowering(gpu::Device& device);

}  // namespace fieldloom::render
