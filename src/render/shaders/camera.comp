#version 460
#extension GL_GOOGLE_include_directive : require
// Puts a camera's NV12 picture behind the finished scene, as large as fits. Where the scene is empty and the sizes
// match, every code comes out as it went in. An invocation takes 4 by 2 pixels.

#include "view.glsl"
#include "picture.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 2, rgba16f) readonly uniform image2D radiance;  // Its alpha is how much light the scene lets pass.
layout(binding = 3) uniform samplerBuffer texels;
layout(push_constant) uniform Camera {
    ivec2 texture_size;
    float texels_per_pixel;
    int taps_across;
};
ivec2 size = texture_size;
float scale = texels_per_pixel;
int taps = taps_across;

const float black = 16.0 / 255;
const float grey = 128.0 / 255;

// Component 0 is luma. 1 and 2 are Cb and Cr, whose texels are twice as large.
float code_at(int component, ivec2 texel) {
    ivec2 at = clamp(texel, ivec2(0), (component == 0 ? size : size / 2) - 1);
    int index = component == 0 ? at.y * size.x + at.x : (size.y + at.y) * size.x + 2 * at.x + component - 1;
    return texelFetch(texels, index).x;
}

float interpolate(int component, vec2 position) {
    ivec2 corner = ivec2(floor(position - 0.5));
    vec2 share = position - 0.5 - vec2(corner);
    return mix(mix(code_at(component, corner), code_at(component, corner + ivec2(1, 0)), share.x),
               mix(code_at(component, corner + ivec2(0, 1)), code_at(component, corner + 1), share.x), share.y);
}

// The mean over the output sample that is centred on `screen`, less the code of no light. Nothing beside the picture.
float excess_at(int component, vec2 screen) {
    vec2 position = (screen - 0.5 * vec2(view.size)) * scale + 0.5 * vec2(size);
    if (any(lessThan(position, vec2(0))) || any(greaterThan(position, vec2(size)))) return 0;
    if (component > 0) position /= 2;
    float sum = 0;
    for (int tap = 0; tap < taps * taps; ++tap) {
        sum += interpolate(component, position + scale * ((vec2(tap % taps, tap / taps) + 0.5) / taps - 0.5));
    }
    return sum / (taps * taps) - (component == 0 ? black : grey);
}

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
