#pragma once

#include "fieldloom/render/scene_kernel.hpp"
#include "fieldloom/render/scratch.hpp"

namespace fieldloom::render {

/// As shaders/raster.glsl declares them.
struct Primitives {
    std::uint32_t count = 0;
    std::uint32_t columns = 0;  ///< Of generated vertices or splats, and otherwise 0.
    std::uint32_t rows = 0;     ///< Of one lane of them.
    std::uint32_t first_lane = 0;
    float radius_scale = 1;  ///< From a splat's radius to the world.
    std::uint32_t block_room = 0;
    std::uint32_t samples = 1;  ///< In a pixel. Triangles may ask for 4, and get them if the device has room.
};

/// The triangles between `lanes` grids of vertices.
inline Primitives grid_triangles(std::uint32_t columns, std::uint32_t rows, std::uint32_t lanes = 1) {
    return {2 * (columns - 1) * (rows - 1) * lanes, columns, rows};
}

/// Turns triangles or splats into a layer of candidates. One pass lists those that may hold a sample and writes the
/// indirect draws of the two that follow; a last one shades each pixel's winner.
class Rasteriser {
public:
    enum class Shape { triangle, splat };

    Rasteriser(gpu::Device& device, Shape shape);

    /// `data` holds evidence::Vertex or evidence::Splat. An imported mesh's indices are the draw's resource's.
    void record(const Draw& draw, const gpu::Buffer& data, Primitives primitives);

private:
    gpu::Device& device_;
    gpu::Kernel cull_;
    gpu::Kernel small_;
    gpu::Kernel large_;
    gpu::Kernel shade_;
    gpu::Buffer no_draws_;
    gpu::Buffer draws_;
    Scratch visibility_{gpu::Format::rgba32_uint};
    Scratch work_;
};

}  // namespace fieldloom::render
