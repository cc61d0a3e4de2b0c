#version 460
#extension GL_GOOGLE_include_directive : require
// A level disc of lines that fade towards its rim, and wherever they would crowd into one another.

#include "view.glsl"
#include "candidate.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 1, rgba32ui) writeonly uniform uimage2DArray candidates;
layout(binding = 2, rg32ui) writeonly uniform uimage2DArray identities;
layout(binding = 3) uniform samplerBuffer lines;
layout(push_constant) uniform Grid {
    vec3 center;
    float radius;
    vec3 color;
    uint field;
    int layer;
    int spacings;
} grid;

void main() {
    view.jitter = vec2(0);
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, view.padded_size))) return;
    vec2 position = vec2(pixel) + 0.5;
    vec3 ray = ray_through(position);
    float depth = (grid.center.y - view.eye.position.y) / ray.y;
    vec3 point = view.eye.position + depth * ray;
    float from_center = distance(point.xz, grid.center.xz) / grid.radius;
    if (!(depth > 0 && from_center < 1)) {
        imageStore(candidates, ivec3(pixel, grid.layer), uvec4(0));
        return;
    }
    // How far the point moves along X and along Z from one pixel to the next.
    vec2 across = view.eye.right.xz - ray.xz * (view.eye.right.y / ray.y);
    vec2 down = view.eye.down.xz - ray.xz * (view.eye.down.y / ray.y);
    vec2 per_pixel = sqrt(across * across + down * down) * (depth / view.eye.focal_px);

    float coverage = 0;
    for (int row = 0; row < grid.spacings; ++row) {
        float spacing = texelFetch(lines, 2 * row).x;
        vec2 pixels_apart = spacing / per_pixel;
        vec2 pixels_off = abs(fract(point.xz / spacing + 0.5) - 0.5) * pixels_apart;
        vec2 line = max(1 - pixels_off, 0) * smoothstep(2, 12, pixels_apart);
        coverage = max(coverage, max(line.x, line.y) * texelFetch(lines, 2 * row + 1).x);
    }
    coverage = clamp(coverage, 0, 1) * (1 - smoothstep(0.4, 1, from_center));
    // The lines give light and hide nothing.
    Candidate candidate = Candidate(depth * length(ray), vec3(0, 1, 0), coverage, grid.color, 1);
    Identity identity = Identity(grid.field, project(view.previous_eye, point).xy - position);
    imageStore(candidates, ivec3(pixel, grid.layer), as_filtered(pack_candidate(candidate)));
    imageStore(identities, ivec3(pixel, grid.layer), uvec4(pack_identity(identity), 0, 0));
}
