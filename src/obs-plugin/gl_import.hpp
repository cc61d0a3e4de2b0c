#pragma once

// The OpenGL of the picture's two transports. Each call needs a current EGL context, and leaves its bindings alone.
#include "fieldloom/bus/consumer.hpp"

namespace fieldloom::obs {

/// Why this context cannot import that producer's images, or Fallback::none.
bus::Fallback obstacle_to_import(const std::optional<bus::GpuIdentity>& producer);

/// Both open the memory on its first use, and are false if that or the copy fails. The image's copy runs on the GPU,
/// and goes on after the call.
bool copy_image(bus::SlotMemory& memory, unsigned texture);
bool copy_pixels(bus::SlotMemory& memory, unsigned texture);

/// Marks the work that has been asked for so far.
void* make_fence();
bool is_reached(void* fence, double patience_s);
void drop_fence(void* fence);

}  // namespace fieldloom::obs
