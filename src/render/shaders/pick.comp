#version 460
#extension GL_GOOGLE_include_directive : require
// Finds the nearest candidate at one pixel that hides most of what is behind it.

#include "candidate.glsl"

layout(local_size_x = 1) in;
layout(binding = 0, rgba32ui) readonly uniform uimage2DArray candidates;
layout(binding = 1, rg32ui) readonly uniform uimage2DArray identities;
layout(binding = 2) writeonly buffer Pick {
    uint field;
    float path_length;
} pick;
layout(push_constant) uniform Question {
    ivec2 pixel;
    int layers;
};

void main() {
    uint field = 0;
    float nearest = 0;
    for (int layer = 0; layer < layers; ++layer) {
        Candidate candidate = unpack_candidate(imageLoad(candidates, ivec3(pixel, layer)));
        if (candidate.coverage * (1 - candidate.transmittance) < 0.5) continue;
        if (nearest > 0 && candidate.path_length >= nearest) continue;
        field = unpack_identity(imageLoad(identities, ivec3(pixel, layer)).xy).field;
        nearest = candidate.path_length;
    }
    pick.field = field;
    pick.path_length = nearest;
}
