#version 460
#extension GL_GOOGLE_include_directive : require
// Turns one lane of the ring into segments on the screen, and tells each tile which of them touch it.
// An invocation takes one point, and the segment that starts there.

#include "tube.glsl"

layout(local_size_x = 64) in;
layout(binding = 9) writeonly buffer Points { vec4 points[]; };
layout(binding = 10) buffer Masks { uint masks[]; };
layout(binding = 11) buffer Ranges { uint ranges[]; };  // (~first, last), so that both grow from a cleared 0.

const float nearest_depth = 1e-3;

vec4 place(vec4 knots, uint bin, uint point, uint age) {
    float along = float(point) / float(lanes.subdivisions);
    float level = spline(knots, along - float(bin));
    return vec4(project(view.eye, transform(claim.to_world, lane_point(along, level, age))), abs(level));
}

void main() {
    view.jitter = vec2(0);
    uint point = gl_GlobalInvocationID.x;
    uint age = gl_GlobalInvocationID.y;
    if (point >= lane_points() || age >= ages) return;

    uint bin = point / lanes.subdivisions;
    bvec4 measured;
    vec4 knots = knots_at(bin, age, measured);
    vec4 start = place(knots, bin, point, age);
    vec4 end = place(knots, bin, point + 1, age);
    if (!(measured.y && measured.z) && point + 1 < lane_points()) count_invalid();
    bool drawn = measured.y && measured.z && point + 1 < lane_points() && min(start.z, end.z) > nearest_depth;
    uint segment = (age * lanes.shown + lanes.place) * lane_points() + point;
    points[segment] = vec4(start.xy, drawn ? start.z : -abs(start.z), start.w);
    if (!drawn) return;

    float reach = radius_px(vec4(max(start.w, end.w)), age, min(start.z, end.z)).x + filter_radius_px - 0.5;
    vec2 edge = vec2(view.padded_size);
    ivec2 first = ivec2(floor(clamp(min(start.xy, end.xy) - reach, vec2(0), edge + tile_side) / tile_side));
    ivec2 last = ivec2(floor(clamp(max(start.xy, end.xy) + reach, vec2(-1), edge - 1) / tile_side));
    int rank = rank_of(age);
    if (any(greaterThan(first, last))) return;
    ivec2 tile = first;
    do {
        int range = 2 * table_index(tile, rank);
        if (atomicMax(ranges[range], ~segment) == 0) atomicOr(masks[table_index(tile, rank >> 5)], 1u << (rank & 31));
        atomicMax(ranges[range + 1], segment);
        tile = tile.x < last.x ? tile + ivec2(1, 0) : ivec2(first.x, tile.y + 1);
    } while (tile.y <= last.y);
}
