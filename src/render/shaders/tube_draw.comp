#version 460
#extension GL_GOOGLE_include_directive : require
// Writes the tubes' candidates. An invocation takes 2 by 2 pixels, one in each component of a vec4, and walks its
// tile's rows from near to far. Coverage is exact for a straight tube, so no pixel needs a second sample.

#include "tube.glsl"

layout(local_size_x = 64) in;
layout(constant_id = 0) const bool has_ramp = false;
layout(constant_id = 1) const bool has_geometry = true;  // See View::needs_geometry().
layout(binding = 9) uniform samplerBuffer points;
layout(binding = 10) uniform usamplerBuffer masks;
layout(binding = 11) uniform usamplerBuffer ranges;
layout(binding = 12) uniform usamplerBuffer touched;

// The rows seen so far, each weighted by how much of the pixel it shows in.
struct Quad {
    vec4 uncovered;
    vec4 emitted;
    vec4 heat;  // Weighted by what is emitted, too.
    vec4 reflected;
    vec4 top_weight;  // These four are of the row that shows most.
    vec4 top_level;
    ivec4 top_segment;
    uvec4 top_age;
};

void add_row(inout Quad quad, vec4 x, vec4 y, uint age, int segment, int last) {
    vec4 distance_squared = vec4(1e30);
    vec4 level = vec4(0);
    ivec4 nearest = ivec4(segment);
    vec4 start = texelFetch(points, segment);
    float depth = start.z;
    do {
        vec4 end = texelFetch(points, segment + 1);
        vec4 run = end - start;
        vec4 dx = x - start.x;
        vec4 dy = y - start.y;
        vec2 direction = run.xy / max(dot(run.xy, run.xy), 1e-12);
        vec4 t = clamp(dx * direction.x + dy * direction.y, 0, 1);
        dx -= t * run.x;
        dy -= t * run.y;
        vec4 squared = dx * dx + dy * dy + (start.z > 0 ? 0 : 1e31);
        bvec4 nearer = lessThan(squared, distance_squared);
        distance_squared = mix(distance_squared, squared, nearer);
        level = mix(level, start.w + t * run.w, nearer);
        nearest = mix(nearest, ivec4(segment), nearer);
        start = end;
    } while (++segment <= last);

    float life = 1 - float(age) / float(ages);
    vec4 radius = radius_px(level, age, depth);
    vec4 offset = sqrt(distance_squared);
    vec4 coverage = clamp((min(radius - offset, filter_radius_px) + min(radius + offset, filter_radius_px)) /
                          (2 * filter_radius_px), 0, 1);
    // Old rows dissolve, so that none vanishes at a stroke.
    vec4 weight = quad.uncovered * coverage * min(1, 2.5 * life);
    vec4 outline = radius + filter_radius_px;
    vec4 facing = max(1 - distance_squared / (outline * outline), 0);

    vec4 heat = level * (0.58 + 0.42 * life * life);
    vec4 ignited = max(heat - 0.12, 0);
    vec4 emitted = weight * ignited * ignited * (0.4 + 0.6 * facing) * (10 + 10 * newness(age));
    quad.emitted += emitted;
    quad.heat += emitted * heat;
    quad.reflected += weight * (0.3 + 0.7 * facing) * (0.25 + 0.75 * life * life + 2 * newness(age)) *
                      max(1 - 2.2 * level, 0);
    quad.uncovered -= weight;
    bvec4 stronger = greaterThan(weight, quad.top_weight);
    quad.top_weight = max(weight, quad.top_weight);
    quad.top_segment = mix(quad.top_segment, nearest, stronger);
    quad.top_level = mix(quad.top_level, level, stronger);
    quad.top_age = mix(quad.top_age, uvec4(age), stronger);
}

// Light and coverage are those of all the tubes in the pixel; the rest is that of the one that shows most.
void emit_corner(ivec2 pixel, Quad quad, int corner) {
    float emitted = quad.emitted[corner];
    float reflected = quad.reflected[corner];
    vec3 light = has_ramp ? (0.4 * emitted + 0.6 * reflected + 0.1 * sqrt(emitted)) * ramp_at(quad.top_level[corner]).rgb
                          : emitted * blackbody(quad.heat[corner] / max(emitted, 1e-9)) + reflected * skylight;
    float coverage = 1 - quad.uncovered[corner];
    light *= lanes.emission * claim.color * (claim.opacity / coverage);
    Candidate candidate = Candidate(1, vec3(0, 0, 1), coverage, light, 1 - claim.opacity);
    uint kept = quad.top_weight[corner] > 1e-3 ? ~0u : 0;
    if (!has_geometry) {
        imageStore(candidates, ivec3(pixel, claim.layer), kept & as_filtered(pack_candidate(candidate)));
        return;
    }

    int segment = quad.top_segment[corner];
    uint age = quad.top_age[corner];
    vec4 start = texelFetch(points, segment);
    vec4 end = texelFetch(points, segment + 1);
    vec2 centre = vec2(pixel) + 0.5;
    vec2 run = end.xy - start.xy;
    float t = clamp(dot(centre - start.xy, run) / max(dot(run, run), 1e-12), 0, 1);
    vec3 axis = mix(start.xyz, vec3(end.xy, abs(end.z)), t);
    vec3 ray = ray_through(centre);
    float ray_length = length(ray);
    vec2 across = (centre - axis.xy) / radius_px(quad.top_level, age, axis.z)[corner];
    candidate.path_length = axis.z * ray_length;
    candidate.normal = across.x * view.eye.right + across.y * view.eye.down -
                       sqrt(max(1 - dot(across, across), 0)) / ray_length * ray;
    uint place = uint((float(segment - age * lanes.shown * lane_points()) + 0.5) / float(lane_points()));
    emit_packed(pixel, kept & as_filtered(pack_candidate(candidate)), lanes.first_lane + place,
                view.eye.position + axis.z * ray);
}

// Moves on from a mask that is used up to the tile's next that holds a row, if there is one.
void refill(inout uint mask, inout int word, ivec2 tile) {
    int last_word = int(mask_words()) - 1;
    if (mask != 0 || word == last_word) return;
    do {
        mask = texelFetch(masks, table_index(tile, ++word)).x;
    } while (mask == 0 && word < last_word);
}

void main() {
    view.jitter = vec2(0);
    // Each run of 16 invocations takes one tile, so that a subgroup walks as few lists as it can.
    int local = int(gl_LocalInvocationIndex);
    int group = int(gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x);
    uint listed = texelFetch(touched, tiles_a_group * group + (local >> 4)).x;
    ivec2 tile = ivec2(listed & 0xffffu, listed >> 16);
    ivec2 pixel = tile * tile_side + 2 * ivec2(local & 3, local >> 2 & 3);
    if (any(greaterThanEqual(pixel, view.padded_size))) return;  // So are those past the end of the list.
    vec4 x = float(pixel.x) + vec4(0.5, 1.5, 0.5, 1.5);
    vec4 y = float(pixel.y) + vec4(0.5, 0.5, 1.5, 1.5);

    Quad quad = Quad(vec4(1), vec4(0), vec4(0), vec4(0), vec4(0), vec4(0), ivec4(0), uvec4(0));
    int word = -1;
    uint mask = 0;
    refill(mask, word, tile);
    do {
        int rank = 32 * word + findLSB(mask);
        uvec2 range = texelFetch(ranges, table_index(tile, rank)).xy;
        add_row(quad, x, y, age_of(rank), int(~range.x), int(range.y));
        mask &= mask - 1;
        refill(mask, word, tile);
    } while (mask != 0 && any(greaterThanEqual(quad.uncovered, vec4(1e-3))));
    emit_corner(pixel, quad, 0);
    emit_corner(pixel + ivec2(1, 0), quad, 1);
    emit_corner(pixel + ivec2(0, 1), quad, 2);
    emit_corner(pixel + ivec2(1, 1), quad, 3);
}
