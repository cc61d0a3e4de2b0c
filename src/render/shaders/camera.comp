#version 460
#extension GL_GOOGLE_include_directive : require
// Puts a camera's NV12 picture behind the finished scene, as large as fits. Where the scene is empty and the sizes
// match, every code comes out as it went in. An invocation takes 4 by 2 pixels.

#include "view.glsl"
#include "picture.glsl"
#include "camera.glsl"

void main() {
    ivec2 corner = ivec2(4, 2) * ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(corner, view.padded_size))) return;
    vec4 shown_sum = vec4(0);
    for (int row = 0; row < 2; ++row) {
        ivec2 left = corner + ivec2(0, row);
        vec4 luma = unpackUnorm4x8(picture[luma_word(left)]);
        for (int x = 0; x < 4; ++x) {
            // The scene's light is screened over the camera's, so that the sum never clips.
            float shown = imageLoad(radiance, left + ivec2(x, 0)).a * (1 - (luma[x] - black) * 255 / 219);
            luma[x] += shown * excess_at(0, vec2(left + ivec2(x, 0)) + 0.5);
            shown_sum[x] += shown;
        }
        picture[luma_word(left)] = packUnorm4x8(luma);
    }
    vec4 excess;
    for (int x = 0; x < 4; ++x) excess[x] = excess_at(1 + x % 2, vec2(corner + ivec2(x & 2, 0)) + 1);
    vec4 chroma = unpackUnorm4x8(picture[chroma_word(corner)]);
    picture[chroma_word(corner)] = packUnorm4x8(chroma + (shown_sum.xxzz + shown_sum.yyww) / 4 * excess);
}
