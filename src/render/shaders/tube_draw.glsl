// Writes the tubes' candidates. An invocation takes 2 by 2 pixels, one in each component of a vec4, and walks its
// tile's rows from near to far. Coverage is exact for a straight tube, so no pixel needs a second sample.
// The includer defines tube_light().

layout(local_size_x = 16, local_size_y = 4) in;
layout(binding = 9) uniform samplerBuffer points;
layout(binding = 10) uniform usamplerBuffer masks;
layout(binding = 11) uniform usamplerBuffer ranges;

// The rows seen so far, each weighted by how much of the pixel it shows in.
struct Quad {
    vec4 uncovered;
    vec4 emitted;
    vec4 heat;  // Weighted by what is emitted, too.
    vec4 reflected;
    vec4 top_weight;
    ivec4 top_segment;
};

void add_row(inout Quad quad, vec4 x, vec4 y, int first, int last) {
    vec4 distance_squared = vec4(1e30);
    vec4 level = vec4(0);
    ivec4 nearest = ivec4(first);
    vec4 start = texelFetch(points, first);
    float depth = start.z;
    for (int segment = first; segment <= last; ++segment) {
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
    }

    uint age = uint((float(first) + 0.5) / float(lanes.shown * lane_points()));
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
}

// Light and coverage are those of all the tubes in the pixel; the rest is that of the one that shows most.
void emit_corner(ivec2 pixel, Quad quad, int corner) {
    uvec4 words = uvec4(0);
    uint lane = 0;
    vec3 point = vec3(0);
    if (quad.top_weight[corner] > 1e-3) {
        int segment = quad.top_segment[corner];
        vec4 start = texelFetch(points, segment);
        vec4 end = texelFetch(points, segment + 1);
        vec2 centre = vec2(pixel) + 0.5;
        vec2 run = end.xy - start.xy;
        float t = clamp(dot(centre - start.xy, run) / max(dot(run, run), 1e-12), 0, 1);
        vec4 axis = mix(start, vec4(end.xy, abs(end.z), end.w), t);
        uint tube = uint((float(segment) + 0.5) / float(lane_points()));
        uint age = uint((float(tube) + 0.5) / float(lanes.shown));

        vec3 ray = ray_through(centre);
        float ray_length = length(ray);
        vec2 across = (centre - axis.xy) / radius_px(axis.wwww, age, axis.z).x;
        vec3 normal = across.x * view.eye.right + across.y * view.eye.down -
                      sqrt(max(1 - dot(across, across), 0)) / ray_length * ray;

        float coverage = 1 - quad.uncovered[corner];
        float heat = quad.heat[corner] / max(quad.emitted[corner], 1e-9);
        vec3 light = lanes.emission * claim.color *
            tube_light(quad.emitted[corner], quad.reflected[corner], heat, axis.w);
        light *= claim.opacity / coverage;
        words = as_filtered(pack_candidate(Candidate(axis.z * ray_length, normal, coverage, light, 1 - claim.opacity)));
        lane = lanes.first_lane + tube - age * lanes.shown;
        point = view.eye.position + axis.z * ray;
    }
    emit_packed(pixel, words, lane, point);
}

void main() {
    view.jitter = vec2(0);
    // Each run of 16 invocations takes one tile, so that a subgroup walks as few lists as it can.
    int local = int(gl_LocalInvocationIndex);
    ivec2 tile = ivec2(4 * gl_WorkGroupID.x + (local >> 4), gl_WorkGroupID.y);
    ivec2 pixel = tile * tile_side + 2 * ivec2(local & 3, local >> 2 & 3);
    bool inside = all(lessThan(pixel, view.padded_size));
    vec4 x = float(pixel.x) + vec4(0.5, 1.5, 0.5, 1.5);
    vec4 y = float(pixel.y) + vec4(0.5, 0.5, 1.5, 1.5);

    Quad quad = Quad(vec4(1), vec4(0), vec4(0), vec4(0), vec4(0), ivec4(0));
    int words = inside ? int(mask_words()) : 0;
    for (int word = 0; word < words; ++word) {
        for (uint mask = texelFetch(masks, table_index(tile, word)).x; mask != 0; mask &= mask - 1) {
            uvec2 range = texelFetch(ranges, table_index(tile, 32 * word + findLSB(mask))).xy;
            add_row(quad, x, y, int(~range.x), int(range.y));
            if (all(lessThan(quad.uncovered, vec4(1e-3)))) mask = words = 0;
        }
    }
    if (!inside) return;
    emit_corner(pixel, quad, 0);
    emit_corner(pixel + ivec2(1, 0), quad, 1);
    emit_corner(pixel + ivec2(0, 1), quad, 2);
    emit_corner(pixel + ivec2(1, 1), quad, 3);
}
