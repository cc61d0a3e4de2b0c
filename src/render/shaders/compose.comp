#version 460
#extension GL_GOOGLE_include_directive : require
// The resolve of a frame that needs no history: each pixel's candidates, from near to far.
// An invocation takes 4 by 4 pixels, whose mean starts the glow.

#include "view.glsl"
#include "candidate.glsl"

layout(local_size_x = 64) in;
layout(binding = 1, rgba32ui) readonly uniform uimage2DArray candidates;
layout(binding = 2, rgba16f) writeonly uniform image2D radiance;
layout(binding = 3, rgba16f) writeonly uniform image2D glow;
layout(constant_id = 0) const int layers = 1;

#include "layers.glsl"

void main() {
    ivec2 block = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(4 * block, view.padded_size))) return;
    vec3 sum = vec3(0);
    int index = 0;
    do {
        ivec2 pixel = 4 * block + ivec2(index & 3, index >> 2);
        vec4 light = clear;
        Layered next = before_all;
        for (int taken = 0; taken < layers; ++taken) {
            next = next_after(next, pixel, layers);
            light = over(light, light_of(unpack_candidate(next.words)));
        }
        light = over(light, vec4(view.background, 1));
        imageStore(radiance, pixel, light);
        sum += light.rgb;
    } while (++index < 16);
    imageStore(glow, block, vec4(sum / 16, 0));
}
