#version 460
#extension GL_GOOGLE_include_directive : require
// Generates the vertices of the ground that a height page describes.

#include "scene.glsl"
#include "vertices.glsl"

layout(push_constant) uniform Terrain { ivec2 grid; };

// Also says whether it was measured.
vec4 ground_at(ivec2 node) {
    vec2 share = vec2(clamp(node, ivec2(0), grid - 1)) / vec2(grid - 1);
    ivec2 texel = ivec2(share * vec2(claim.extent.xy - 1) + 0.5);
    float value = texelFetch(data, texel.y * claim.extent.x + texel.x).x;
    float height = clamp((value - claim.low) / (claim.high - claim.low), 0, 1);
    return vec4(vec3(share.x, height, share.y) - 0.5, are_finite(value.xxxx).x);
}

vec3 beside(ivec2 node, vec3 otherwise) {
    vec4 ground = ground_at(node);
    return ground.w > 0 ? ground.xyz : otherwise;
}

void main() {
    ivec2 node = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(node, grid))) return;
    vec4 here = ground_at(node);
    vec3 along_x = beside(node + ivec2(1, 0), here.xyz) - beside(node - ivec2(1, 0), here.xyz);
    vec3 along_z = beside(node + ivec2(0, 1), here.xyz) - beside(node - ivec2(0, 1), here.xyz);
    write_vertex(node.y * grid.x + node.x, here.w > 0, here.xyz, normalize(cross(along_z, along_x)), here.y + 0.5,
        vec3(1));
}
