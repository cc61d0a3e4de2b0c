#version 460
// Writes a layer with no candidates in it.

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba32ui) writeonly uniform uimage2DArray candidates;
layout(push_constant) uniform Clear { int layer; };

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (all(lessThan(pixel, imageSize(candidates).xy))) imageStore(candidates, ivec3(pixel, layer), uvec4(0));
}
