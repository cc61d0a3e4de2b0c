#version 460
// Copies out the resolve's light for the tests.

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba16f) readonly uniform image2D radiance;
layout(binding = 1) writeonly buffer Pixels { float pixels[][3]; };
layout(push_constant) uniform Size { ivec2 size; };

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, size))) return;
    vec4 light = imageLoad(radiance, pixel);
    pixels[pixel.y * size.x + pixel.x] = float[](light.r, light.g, light.b);
}
