#version 460
#extension GL_GOOGLE_include_directive : require
// Turns one lane of the ring into segments on the screen, and tells each tile which of them touch it.
// An invocation takes one point, and the segment that starts there.

#include "view.glsl"
#include "tube.glsl"

layout(local_size_x = 64) in;
layout(binding = 1) uniform samplerBuffer ring;
layout(binding = 2) writeonly buffer Points { vec4 points[]; };
layout(binding = 3) buffer Masks { uint masks[]; };
layout(binding = 4) buffer Ranges { uint ranges[]; };  // (~first, last), so that both grow from a cleared 0.

const float nearest_depth = 1e-3;

// The Catmull-Rom spline between the middle two of four evenly spaced values.
float spline(vec4 knots, float t) {
    float level = knots.y + 0.5 * t * (knots.z - knots.x + t * (dot(knots, vec4(2, -5, 4, -1)) +
                                                                t * dot(knots, vec4(-1, 3, -3, 1))));
    return clamp(level, 0, 1);
}

vec4 place(vec4 knots, uint bin, uint point, uint age) {
    float along = float(point) / float(tubes.subdivisions);
    float level = spline(knots, along - float(bin));
    vec3 share = vec3(along / float(max(tubes.bins, 2) - 1), level, 1 - float(age) / float(tubes.ages));
    return vec4(project(view.eye, tubes.lane_low + share * tubes.lane_size), level);
}

void main() {
    uint point = gl_GlobalInvocationID.x;
    uint age = gl_GlobalInvocationID.y;
    if (point >= lane_points() || age >= tubes.ages) return;

    uint bin = point / tubes.subdivisions;
    uint slot = (tubes.newest_slot + tubes.ages - age) % tubes.ages;
    ivec4 at = int((slot * tubes.lanes + tubes.lane) * tubes.bins) +
               clamp(int(bin) + ivec4(-1, 0, 1, 2), 0, int(tubes.bins) - 1);
    vec4 values = vec4(texelFetch(ring, at.x).x, texelFetch(ring, at.y).x, texelFetch(ring, at.z).x,
                       texelFetch(ring, at.w).x);

    // Infinity and NaN are told by their bits, since a compiler may assume that floats are neither.
    bvec4 measured = lessThan(floatBitsToUint(values) & 0x7fffffffu, uvec4(0x7f800000u));
    values = mix(vec4(0), values, measured);
    values = mix(values.yyzz, values, measured);
    vec4 knots = min(pow(clamp(values / tubes.full_scale, 1e-12, 1e12), vec4(tubes.power)), 100);
    knots *= inversesqrt(sqrt(1 + knots * knots * knots * knots));

    vec4 start = place(knots, bin, point, age);
    vec4 end = place(knots, bin, point + 1, age);
    bool drawn = measured.y && measured.z && point + 1 < lane_points() && min(start.z, end.z) > nearest_depth;
    uint segment = (age * tubes.lanes + tubes.lane) * lane_points() + point;
    points[segment] = vec4(start.xy, drawn ? start.z : -abs(start.z), start.w);
    if (!drawn) return;

    float reach = radius_px(vec4(max(start.w, end.w)), age, min(start.z, end.z)).x + filter_radius_px - 0.5;
    vec2 edge = vec2(view.padded_size);
    ivec2 first = ivec2(floor(clamp(min(start.xy, end.xy) - reach, vec2(0), edge + tile_side) / tile_side));
    ivec2 last = ivec2(floor(clamp(max(start.xy, end.xy) + reach, vec2(-1), edge - 1) / tile_side));
    int rank = abs(int(age) - int(tubes.nearest_age));
    for (int y = first.y; y <= last.y; ++y) {
        for (int x = first.x; x <= last.x; ++x) {
            int range = 2 * table_index(ivec2(x, y), rank);
            atomicOr(masks[table_index(ivec2(x, y), rank >> 5)], 1u << (rank & 31));
            atomicMax(ranges[range], ~segment);
            atomicMax(ranges[range + 1], segment);
        }
    }
}
