#version 460
#extension GL_GOOGLE_include_directive : require
// Lays a label over the finished picture, texel for pixel. An invocation takes 4 by 2 pixels.

#include "view.glsl"
#include "picture.glsl"
#include "label.glsl"

void blend(int word, vec4 codes, vec4 share) {
    picture[word] = packUnorm4x8(mix(unpackUnorm4x8(picture[word]), codes, share));
}

void main() {
    ivec2 pixel = (label.corner & ~ivec2(3, 1)) + ivec2(4, 2) * ivec2(gl_GlobalInvocationID.xy);
    if (any(lessThan(pixel, ivec2(0))) || any(greaterThanEqual(pixel, view.padded_size))) return;
    vec3 signal = signal_of(clamp(label.color, 0, 1));
    vec4 sum = vec4(0);
    for (int row = 0; row < 2; ++row) {
        ivec2 left = pixel + ivec2(0, row);
        vec4 share = vec4(coverage_at(left), coverage_at(left + ivec2(1, 0)), coverage_at(left + ivec2(2, 0)),
                          coverage_at(left + ivec2(3, 0)));
        blend(luma_word(left), vec4(luma_of(signal)), share);
        sum += share;
    }
    blend(chroma_word(pixel), chroma_of(signal).xyxy, (sum.xxzz + sum.yyww) / 4);
}
