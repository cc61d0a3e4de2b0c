#version 460
#extension GL_GOOGLE_include_directive : require
// Unpacks the layers of candidates, one below the other, for the tests.

#include "view.glsl"
#include "candidate.glsl"

struct Unpacked {
    vec3 normal;
    float coverage;
    vec3 radiance;
    float path_length;
    vec2 to_previous;
    uint field;
    float transmittance;
};

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 1, rgba32ui) readonly uniform uimage2DArray candidates;
layout(binding = 2, rg32ui) readonly uniform uimage2DArray identities;
layout(binding = 3) writeonly buffer Pixels { Unpacked pixels[]; };
layout(push_constant) uniform Layers { int rows; };

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, ivec2(view.size.x, rows)))) return;
    ivec3 at = ivec3(pixel.x, pixel.y % view.size.y, pixel.y / view.size.y);
    Candidate candidate = unpack_candidate(imageLoad(candidates, at));
    Identity identity = unpack_identity(imageLoad(identities, at).xy);
    pixels[pixel.y * view.size.x + pixel.x] =
        Unpacked(candidate.normal, candidate.coverage, candidate.radiance, candidate.path_length, identity.to_previous,
                 identity.field, candidate.transmittance);
}
