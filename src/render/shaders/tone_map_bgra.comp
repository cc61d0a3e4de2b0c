#version 460
#extension GL_GOOGLE_include_directive : require
// Adds the glow and maps radiance to a BGRA picture.

#include "view.glsl"
#include "picture.glsl"
#include "tone.glsl"

layout(local_size_x = 64) in;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, view.size))) return;
    float dither = fract(dot(vec2(pixel), vec2(0.7548777, 0.5698403))) - 0.5;  // Roberts's R2 sequence.
    vec3 signal = tone_map(pixel, glow_at(vec2(pixel) + 0.5));
    picture[bgra_word(pixel)] = packUnorm4x8(vec4(signal.bgr + dither / 256, 1));
}
