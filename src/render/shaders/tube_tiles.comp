#version 460
#extension GL_GOOGLE_include_directive : require
// Lists the tiles that tubes touch, and empties the others. An invocation takes one tile.

#include "tube.glsl"

layout(local_size_x = 8) in;
layout(binding = 9) uniform usamplerBuffer masks;
layout(binding = 10) buffer Draw { IndirectDraw draw; };
layout(binding = 11) writeonly buffer Touched { uint touched[]; };

void main() {
    ivec2 tile = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(tile, tile_grid))) return;
    uint rows = 0;
    for (int word = 0; word < mask_words(); ++word) rows |= texelFetch(masks, table_index(tile, word)).x;
    if (rows != 0) {
        uint slot = atomicAdd(draw.count, 1);
        touched[slot] = tile.x | tile.y << 16;
        atomicMax(draw.rows, slot / (tiles_a_group * draw.groups) + 1);
        return;
    }
    // Most were empty in the last frame too, and lavapipe reads several times as fast as it writes.
    ivec2 corner = tile * tile_side;
    uvec4 left = uvec4(0);
    int index = 0;
    do {
        left |= imageLoad(candidates, ivec3(min(corner + ivec2(index & 7, index >> 3), view.padded_size - 1), claim.layer));
    } while (++index < tile_side * tile_side);
    if (left == uvec4(0)) return;
    do {
        --index;
        emit_nothing(min(corner + ivec2(index & 7, index >> 3), view.padded_size - 1));
    } while (index > 0);
}
