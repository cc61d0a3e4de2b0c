#version 460
#extension GL_GOOGLE_include_directive : require
// Lays a label over the finished picture, texel for pixel. An invocation takes 4 by 2 pixels.

#include "view.glsl"
#include "picture.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 2) uniform samplerBuffer coverage;
layout(push_constant) uniform Label {
    vec3 color;
    layout(offset = 16) ivec2 corner;
    ivec2 size;
} label;

float coverage_at(ivec2 pixel) {
    ivec2 texel = pixel - label.corner;
    bool inside = all(greaterThanEqual(texel, ivec2(0))) && all(lessThan(texel, label.size));
    return inside ? texelFetch(coverage, texel.y * label.size.x + texel.x).x : 0;
}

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
