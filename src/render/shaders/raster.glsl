// A rasteriser in compute, for triangles and splats alike. Most are a pixel or two wide, which lavapipe and
// data-centre GPUs rasterise slowly. Each pixel keeps the least of depth and number, so the order does not matter.

#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_atomic_int64 : require

#include "scene.glsl"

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
    int samples;
};
layout(push_constant) uniform PrimitivesBlock { Primitives primitives_block; };
Primitives primitives = primitives_block;

const int block_side = 64;
const float nearest_depth = 1e-3;
const uint no_primitive = ~0u;

// Four lie on a rotated grid, which the jitter moves round within the pixel, unless the data moves under it.
vec2 grid_shift = claim.scroll == vec3(0) ? view.jitter : vec2(0);

vec2 sample_position(ivec2 pixel, int sample_index) {
    vec2 in_pixel = fract(grid_shift + (vec2(sample_index, 0x2031 >> 4 * sample_index & 3) + 0.5) / 4);
    return vec2(pixel) + (primitives.samples == 1 ? vec2(0.5) : in_pixel - view.jitter);
}

// The first and the last pixel that has a sample within the bounds.
ivec4 pixels_within(vec2 low, vec2 high) {
    vec2 size = vec2(view.padded_size);
    vec2 centre = primitives.samples == 1 ? vec2(0.5) : 0.5 - view.jitter;
    float margin = primitives.samples == 1 ? 0.001 : 0.501;
    return ivec4(ceil(clamp(low - centre - margin, vec2(0), size)),
        floor(clamp(high - centre + margin, vec2(-1), size - 1)));
}

int slot_of(ivec2 pixel, int sample_index) {
    return (pixel.y * view.padded_size.x + pixel.x) * primitives.samples + sample_index;
}

void offer(int slot, float depth, uint primitive) {
    atomicMin(visibility[slot], pack64(uvec2(primitive, floatBitsToUint(depth))));
}

uint winner_at(int slot) {
    return uint(visibility[slot]);
}
