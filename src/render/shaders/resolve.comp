#version 460
#extension GL_GOOGLE_include_directive : require
// Turns each pixel's candidates into its radiance. An invocation takes 4 by 4 pixels, whose mean starts the glow.

#include "view.glsl"
#include "candidate.glsl"

layout(local_size_x = 64) in;
layout(binding = 1, rgba32ui) readonly uniform uimage2DArray candidates;
layout(binding = 2, rgba16f) writeonly uniform image2D radiance;
layout(binding = 3, rgba16f) writeonly uniform image2D glow;
layout(push_constant) uniform Resolve { int layer_count; };
int layers = layer_count;

// Nearest first. Ties go by colour, so that the order of the claims does not show.
bool precedes(uvec4 a, int layer_a, uvec4 b, int layer_b) {
    return a.x != b.x ? a.x < b.x : a.y != b.y ? a.y < b.y : a.z != b.z ? a.z < b.z : layer_a < layer_b;
}

// Translucent candidates add up in depth order, and the nearest opaque one hides all that follows.
// Alpha is how much of the light from behind them all passes.
vec4 resolve(ivec2 pixel) {
    vec3 light = vec3(0);
    float passing = 1;
    uvec4 last = uvec4(0);
    int last_layer = -1;
    for (int taken = 0; taken < layers; ++taken) {
        uvec4 next = uvec4(~0u);
        int next_layer = layers;
        for (int layer = 0; layer < layers; ++layer) {
            uvec4 words = imageLoad(candidates, ivec3(pixel, layer));
            bool better = precedes(last, last_layer, words, layer) && precedes(words, layer, next, next_layer);
            next = better ? words : next;
            next_layer = better ? layer : next_layer;
        }
        Candidate candidate = unpack_candidate(next);
        light += passing * candidate.coverage * candidate.radiance;
        passing *= 1 - candidate.coverage * (1 - candidate.transmittance);
        last = next;
        last_layer = next_layer;
    }
    return vec4(light + passing * view.background, passing);
}

void main() {
    ivec2 block = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(4 * block, view.padded_size))) return;
    vec3 sum = vec3(0);
    for (int index = 0; index < 16; ++index) {
        ivec2 pixel = 4 * block + ivec2(index & 3, index >> 2);
        vec4 light = resolve(pixel);
        imageStore(radiance, pixel, light);
        sum += light.rgb;
    }
    imageStore(glow, block, vec4(sum / 16, 0));
}
