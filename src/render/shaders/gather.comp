#version 460
#extension GL_GOOGLE_include_directive : require
// Makes one sample of each pixel's candidates. Filtered ones that lie before all the rest are kept apart, in
// `radiance`, and so never enter the history.

#include "view.glsl"
#include "candidate.glsl"
#include "reservoir.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 1, rgba32ui) readonly uniform uimage2DArray candidates;
layout(binding = 2, rg32ui) readonly uniform uimage2DArray identities;
layout(binding = 3, rgba32ui) writeonly uniform uimage2D samples;
layout(binding = 4, r32ui) writeonly uniform uimage2D motions;
layout(binding = 5, rgba16f) writeonly uniform image2D radiance;
layout(constant_id = 0) const int layers = 1;
layout(push_constant) uniform Gather { bool is_folded; };

#include "layers.glsl"

// Neighbours count, or what lies behind an edge would be in front whenever the sample missed that edge. It matters
// only to a pixel with a filtered candidate.
uint nearest_unfiltered(ivec2 pixel) {
    int neighbours = 0;
    for (int layer = 0; layer < layers; ++layer) {
        uvec4 words = imageLoad(candidates, ivec3(pixel, layer));
        neighbours = is_filtered(words) && !is_empty(words) ? 9 : neighbours;
    }
    uint nearest = ~0u;
    for (int index = 0; index < neighbours; ++index) {
        ivec2 at = clamp(pixel + ivec2(index % 3, index / 3) - 1, ivec2(0), view.size - 1);
        for (int layer = 0; layer < layers; ++layer) {
            uvec4 words = imageLoad(candidates, ivec3(at, layer));
            nearest = is_empty(words) || is_filtered(words) ? nearest : min(nearest, words.x);
        }
    }
    return nearest;
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, view.padded_size))) return;
    uint first_sampled = nearest_unfiltered(pixel);
    vec4 front = clear;
    Sample taken = Sample(clear, nothing_seen, 0, false);
    uint motion = 0;
    float greatest_share = 0;
    int shown = 0;
    Layered next = before_all;
    for (int index = 0; index < layers; ++index) {
        next = next_after(next, pixel, layers);
        if (is_empty(next.words) || taken.light.a == 0) continue;
        ++shown;
        Candidate candidate = unpack_candidate(next.words);
        vec4 light = light_of(candidate);
        if (is_filtered(next.words) && next.words.x < first_sampled) {
            front = over(front, light);
            continue;
        }
        uvec2 identity = imageLoad(identities, ivec3(pixel, next.layer)).xy;
        float share = taken.light.a * (1.001 - light.a);
        if (share > greatest_share) {
            greatest_share = share;
            taken.seen = seen_of(candidate, identity.x);
            taken.is_fourfold = is_fourfold(next.words);
            motion = identity.y;
        }
        taken.light = over(taken.light, light);
        taken.claims |= claim_bit(identity.x);
    }
    // A candidate that was merged has lost the names of its parts.
    if (is_folded && shown == layers) taken.claims = 0xffffu;
    taken.light = over(taken.light, vec4(view.background, 1));
    imageStore(samples, pixel, pack_sample(taken, 0.5));
    imageStore(motions, pixel, uvec4(motion));
    imageStore(radiance, pixel, front);
}
