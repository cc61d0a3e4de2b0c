#pragma once

#include <cstdint>
#include <vector>

#include "fieldloom/optics/world.hpp"

namespace fieldloom::optics {

/// A world as the shared source reads it, on the CPU and the GPU alike: shared/layout.glsl says where things are.
struct PackedWorld {
    Precision precision = Precision::f32;
    std::vector<std::uint32_t> words;  ///< A multiple of 4. GLSL reads them as rgba32ui texels.
    /// Values for the specialisation constants 0, 1, ... of shared/tracing.glsl. With them a kernel holds only the code
    /// that this world and its stepping need. Without them it traces any world, more slowly.
    std::vector<std::uint32_t> specialisation;
};

/// Builds the tree over all shapes. Throws core::BadInput for a world that has a find_fault().
PackedWorld pack(const World& world, Precision precision);

}  // namespace fieldloom::optics
