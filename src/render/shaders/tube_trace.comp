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

// Rows on the two sides of the eye take turns, for as long as both sides have any.
int rank_of(uint age) {
    int away = int(age) - int(lanes.nearest_age);
    int paired = int(min(lanes.nearest_age, ages - 1 - lanes.nearest_age));
    return abs(away) <= paired ? 2 * abs(away) - int(away > 0) : abs(away) + paired;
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
    for (int y = first.y; y <= last.y; ++y) {
        for (int x = first.x; x <= last.x; ++x) {
            int range = 2 * table_index(ivec2(x, y), rank);
            atomicOr(masks[table_index(ivec2(x, y), rank >> 5)], 1u << (rank & 31));
            atomicMax(ranges[range], ~segment);
            atomicMax(ranges[range + 1], segment);
        }
    }
}
