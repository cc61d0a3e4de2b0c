// A rasteriser in compute, for triangles and splats alike. Most are a pixel or two wide, which lavapipe and
// data-centre GPUs rasterise slowly. Each pixel keeps the least of depth and number, so the order does not matter.

#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_atomic_int64 : require

#include "scene.glsl"

// The one layout of an indirect draw: the groups to dispatch, and the length of their list.
struct IndirectDraw {
    uint groups;
    uint rows;
    uint slices;
    uint count;
};

layout(binding = 9) uniform usamplerBuffer indices;
layout(binding = 10) buffer Visibility { uint64_t visibility[]; };
layout(binding = 11) buffer Draws {
    IndirectDraw small;  // An invocation draws the whole of a primitive,
    IndirectDraw large;  // and a group draws one block of it.
};
layout(binding = 12) buffer Work { uint work[]; };

// It matches Primitives in rasteriser.hpp.
struct Primitives {
    uint count;
    uint columns;  // Of a grid of vertices, which needs no indices; otherwise 0.
    uint rows;     // Of one lane.
    uint first_lane;
    float radius_scale;
    uint block_room;
};
layout(push_constant) uniform PrimitivesBlock { Primitives primitives_block; };
Primitives primitives = primitives_block;

const int block_side = 64;
const float nearest_depth = 1e-3;
const uint no_primitive = ~0u;

// The first and the last pixel whose sample lies within the bounds.
ivec4 pixels_within(vec2 low, vec2 high) {
    vec2 size = vec2(view.padded_size);
    return ivec4(ceil(clamp(low - 0.501, vec2(0), size)), floor(clamp(high - 0.499, vec2(-1), size - 1)));
}

void offer(ivec2 pixel, float depth, uint primitive) {
    atomicMin(visibility[pixel.y * view.padded_size.x + pixel.x], pack64(uvec2(primitive, floatBitsToUint(depth))));
}

uint winner_at(ivec2 pixel) {
    return uint(visibility[pixel.y * view.padded_size.x + pixel.x]);
}
