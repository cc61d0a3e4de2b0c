#version 460
// Copies out the texels of a picture as a lowering sees them.

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D colors;
layout(binding = 1) writeonly buffer Read { vec4 texels[]; };
layout(push_constant) uniform Picture { ivec2 size; };

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    if (all(lessThan(at, size))) texels[at.y * size.x + at.x] = texelFetch(colors, at, 0);
}
