// What every kernel of a scene lowering may use. run_in_scene() binds it, and a kernel's own bindings start at 9.

#include "view.glsl"
#include "candidate.glsl"

// It matches ClaimConstants in scene_kernel.cpp. A claim's own space is its box, from -0.5 to 0.5; but that of a mesh
// or a buffer is the resource's.
struct Claim {
    mat4 to_world;
    mat4 from_world;
    mat4 to_previous;  // From the world now to where the same part of the box was in the view's last frame.
    vec3 color;
    float opacity;
    ivec3 extent;  // Of the resource.
    uint field;
    vec3 size;
    int layer;
    float roughness;
    float metallic;
    float emission;
    float optical_depth;
    float low;  // These values count as 0 and as 1.
    float high;
    bool has_ramp;
    uint draw;
    vec3 scroll;  // In the world, from a rolling texture's sample to where it was in the last frame.
};

// The one layout of an indirect draw: the groups to dispatch, and the length of their list.
struct IndirectDraw {
    uint groups;
    uint rows;
    uint slices;
    uint count;
};

layout(binding = 1) uniform ClaimBlock { Claim claim_block; };
Claim claim = claim_block;
layout(binding = 2, rgba32ui) uniform uimage2DArray candidates;
layout(binding = 3, rg32ui) writeonly uniform uimage2DArray identities;
layout(binding = 4) uniform usamplerBuffer noise;
layout(binding = 5) uniform sampler2D ramp;
layout(binding = 6) uniform sampler2D picture;
layout(binding = 7) uniform samplerBuffer data;
layout(binding = 8) buffer Invalid { uint invalid_counts[]; };

#include "noise.glsl"

void count_invalid() {
    atomicAdd(invalid_counts[claim.draw], 1);
}

// Precise, so that all kernels agree on where a shared corner is.
vec3 transform(mat4 matrix, vec3 point) {
    precise vec3 moved = matrix[0].xyz * point.x + matrix[1].xyz * point.y + matrix[2].xyz * point.z + matrix[3].xyz;
    return moved;
}

vec3 normal_to_world(vec3 normal) {
    return normalize(normal * mat3(claim.from_world));
}

vec4 ramp_at(float value) {
    return textureLod(ramp, vec2(value, 0.5), 0);
}

// The invocation's pixel and its ray. The direction has unit length in the world, so ways along it are path lengths.
struct Ray {
    ivec2 pixel;
    vec3 direction;
    vec3 own_origin;  // These two are in the claim's own space.
    vec3 own_direction;
};

bool is_off_view() {
    return any(greaterThanEqual(ivec2(gl_GlobalInvocationID.xy), view.padded_size));
}

Ray pixel_ray() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    vec3 direction = normalize(ray_through(vec2(pixel) + 0.5));
    return Ray(pixel, direction, transform(claim.from_world, view.eye.position), mat3(claim.from_world) * direction);
}

// Where the ray enters and leaves the claim's box. It misses if the second is not the greater.
vec2 span_in_box(Ray ray) {
    vec3 per_unit = 1 / (ray.own_direction + 1e-20);
    vec3 enter = -ray.own_origin * per_unit - 0.5 * abs(per_unit);
    vec3 leave = enter + abs(per_unit);
    return vec2(max(max(enter.x, enter.y), max(enter.z, 0)), min(min(leave.x, leave.y), leave.z));
}

void emit_nothing(ivec2 pixel) {
    imageStore(candidates, ivec3(pixel, claim.layer), uvec4(0));
}

// `point` is what the pixel shows, in the world.
void emit_packed(ivec2 pixel, uvec4 words, uint lane, vec3 point) {
    vec3 was_at = project(view.previous_eye, transform(claim.to_previous, point) + claim.scroll);
    vec2 motion = was_at.z > 0 ? was_at.xy - (vec2(pixel) + 0.5) : vec2(fastest_px);
    imageStore(candidates, ivec3(pixel, claim.layer), words);
    imageStore(identities, ivec3(pixel, claim.layer), pack_identity(Identity(claim.field + lane, motion)).xyxy);
}

void emit(Ray ray, Candidate candidate, uint lane) {
    emit_packed(ray.pixel, pack_candidate(candidate), lane, view.eye.position + candidate.path_length * ray.direction);
}
