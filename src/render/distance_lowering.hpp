#pragma once

#include <filesystem>

#include "fieldloom/gpu/live_kernel.hpp"
#include "fieldloom/render/lowering.hpp"

namespace fieldloom::render {

constexpr std::size_t most_bodies_a_shader = 64;

struct DistanceLoweringSetup {
    std::filesystem::path engine_shaders;  ///< The folder with distance_main.glsl.
    std::filesystem::path client_root;     ///< Where a resource's relative path starts.
    /// Whether a shader's first frame waits for the compiler. If not, its bodies appear when it is done.
    bool waits_for_first = false;
    /// Hears how each compilation ended, with the resource's path. A shader that no frame names any more reports
    /// success. It is called on the compiler's thread.
    std::function<void(const std::string& path, const std::string& errors)> on_compiled;
};

/// Raymarches the claims that name a shader resource, with the functions that it defines (shaders/distance.glsl).
/// Bodies past the first 64, by id, are left out. The backdrop has the field id of the resource's key.
std::unique_ptr<Lowering> make_distance_lowering(gpu::Device& device, DistanceLoweringSetup setup);

}  // namespace fieldloom::render
