#version 460
#extension GL_GOOGLE_include_directive : require
// Lays a label over a finished BGRA picture, texel for pixel.

#include "view.glsl"
#include "picture.glsl"
#include "label.glsl"

void main() {
    ivec2 pixel = label.corner + ivec2(gl_GlobalInvocationID.xy);
    if (any(lessThan(pixel, ivec2(0))) || any(greaterThanEqual(pixel, view.size))) return;
    vec4 color = vec4(signal_of(clamp(label.color, 0, 1)).bgr, 1);
    int word = bgra_word(pixel);
    picture[word] = packUnorm4x8(mix(unpackUnorm4x8(picture[word]), color, coverage_at(pixel)));
}
