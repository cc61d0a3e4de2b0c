#version 460
#extension GL_GOOGLE_include_directive : require
// Frees the last layer, so that any number of claims fit in a few. Where a pixel has no empty layer its two farthest
// candidates become one, as in multi-layer alpha blending (Salvi and Vaidyanathan 2014).

#include "view.glsl"
#include "candidate.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 1, rgba32ui) uniform uimage2DArray candidates;
layout(binding = 2, rg32ui) uniform uimage2DArray identities;
layout(push_constant) uniform Fold { int last; };

#include "layers.glsl"

uvec4 merge(uvec4 near, uvec4 far) {
    Candidate first = unpack_candidate(near);
    vec4 light = over(light_of(first), light_of(unpack_candidate(far)));
    uvec4 words = pack_candidate(Candidate(first.path_length, first.normal, 1, light.rgb, light.a));
    return is_filtered(near) && is_filtered(far) ? as_filtered(words) : words;
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, view.padded_size))) return;
    uvec4 newest = imageLoad(candidates, ivec3(pixel, last));
    if (is_empty(newest)) return;

    Layered farthest = before_all;
    Layered second = before_all;
    for (int layer = 0; layer <= last; ++layer) {
        Layered other = Layered(imageLoad(candidates, ivec3(pixel, layer)), layer);
        if (is_empty(other.words)) other.words.x = ~0u;
        if (precedes(farthest, other)) {
            second = farthest;
            farthest = other;
        } else if (precedes(second, other)) {
            second = other;
        }
    }
    if (!is_empty(farthest.words)) {
        uvec4 merged = merge(second.words, farthest.words);
        if (second.layer == last) newest = merged;
        imageStore(candidates, ivec3(pixel, second.layer), merged);
    }
    imageStore(candidates, ivec3(pixel, farthest.layer), newest);
    imageStore(identities, ivec3(pixel, farthest.layer), imageLoad(identities, ivec3(pixel, last)));
}
