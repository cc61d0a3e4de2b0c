#version 460
#extension GL_GOOGLE_include_directive : require
// A client's own lowering, compiled at run time with its shader. That may use all of scene.glsl and material.glsl.

#include "scene.glsl"
#include "material.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform Own {
    float values[8];
    ivec3 data_extent;  // Of `data`. Its width is 0 if the claim names none.
    float time;         // In seconds.
} own;

// The client defines this. It says whether the ray meets anything, and may set `motion` to the way in the world from
// that thing to where it was a frame ago, beyond the motion of the claim's box.
bool lower(Ray ray, out Candidate candidate, inout vec3 motion);

#include <client>

void main() {
    if (is_off_view()) return;
    Ray ray = pixel_ray();
    Candidate candidate;
    vec3 motion = vec3(0);
    if (lower(ray, candidate, motion)) {
        emit_packed(ray.pixel, pack_candidate(candidate), 0,
            view.eye.position + candidate.path_length * ray.direction + motion);
    } else {
        emit_nothing(ray.pixel);
    }
}
