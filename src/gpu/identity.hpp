#pragma once

#include <array>

#include "fieldloom/gpu/device.hpp"

namespace fieldloom::gpu {

/// Memory can be shared with a process, in Vulkan or OpenGL, only if both of these are the same there.
struct Identity {
    std::array<std::uint8_t, 16> device{};
    std::array<std::uint8_t, 16> driver{};
};

/// Empty if the device cannot export images of Format::rgba8_unorm.
std::optional<Identity> sharing_identity(const Device& device);

}  // namespace fieldloom::gpu
