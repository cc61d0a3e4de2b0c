#version 460
#extension GL_GOOGLE_include_directive : require
// Adds the glow and maps radiance to the picture. An invocation takes 4 by 4 pixels.

#include "view.glsl"
#include "picture.glsl"
#include "../../optics/look/shaders/tone_curve.glsl"

layout(local_size_x = 64) in;
layout(constant_id = 0) const bool is_bgra = false;
layout(binding = 2, rgba16f) readonly uniform image2D radiance;
layout(binding = 3) uniform sampler2D glow;
layout(push_constant) uniform ToneMap { float strength; };

vec3 glow_at(vec2 position) {
    return strength * textureLod(glow, position / vec2(view.padded_size), 0).rgb;
}

// Also writes the pixel, if the picture is BGRA. That has each pixel's own glow, as a picture from `trace` does.
vec3 map_pixel(ivec2 pixel, vec3 haze) {
    vec3 light = imageLoad(radiance, pixel).rgb + (is_bgra ? glow_at(vec2(pixel) + 0.5) : haze);
    float brightness = dot(light, luma_weights);
    vec3 signal = signal_of(
        vec3(tone_curve(light.r, brightness), tone_curve(light.g, brightness), tone_curve(light.b, brightness)));
    if (is_bgra) {
        float dither = fract(dot(vec2(pixel), vec2(0.7548777, 0.5698403))) - 0.5;  // Roberts's R2 sequence.
        picture[bgra_word(pixel)] = packUnorm4x8(vec4(signal.bgr + dither / 256, 1));
    }
    return signal;
}

// Writes a row's luma, and returns the sum of its left and of its right two signals.
mat2x3 map_row(ivec2 pixel, vec3 left_haze, vec3 right_haze, vec4 dither) {
    vec3 a = map_pixel(pixel, mix(left_haze, right_haze, 0.125));
    vec3 b = map_pixel(pixel + ivec2(1, 0), mix(left_haze, right_haze, 0.375));
    vec3 c = map_pixel(pixel + ivec2(2, 0), mix(left_haze, right_haze, 0.625));
    vec3 d = map_pixel(pixel + ivec2(3, 0), mix(left_haze, right_haze, 0.875));
    vec4 luma = vec4(luma_of(a), luma_of(b), luma_of(c), luma_of(d));
    if (!is_bgra) picture[luma_word(pixel)] = packUnorm4x8(luma + dither / 255);
    return mat2x3(a + b, c + d);
}

void main() {
    ivec2 corner = 4 * ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(corner, view.padded_size))) return;
    vec3 top_left = glow_at(corner);
    vec3 top_right = glow_at(corner + ivec2(4, 0));
    vec3 bottom_left = glow_at(corner + ivec2(0, 4));
    vec3 bottom_right = glow_at(corner + ivec2(4, 4));

    for (int row = 0; row < 4; row += 2) {
        // An ordered dither hides the steps in dark gradients, and stands still, which costs an encoder little.
        vec4 dither = vec4(-7.5, 0.5, -5.5, 2.5) / 16 + float(row) / 2 * vec4(3, 3, -1, -1) / 16;
        float upper = (float(row) + 0.5) / 4;
        float lower = upper + 0.25;
        ivec2 pixel = corner + ivec2(0, row);
        mat2x3 sums = map_row(pixel, mix(top_left, bottom_left, upper), mix(top_right, bottom_right, upper), dither) +
                      map_row(pixel + ivec2(0, 1), mix(top_left, bottom_left, lower),
                              mix(top_right, bottom_right, lower), dither + vec4(12, -4, 12, -4) / 16);
        if (!is_bgra) picture[chroma_word(pixel)] = packUnorm4x8(vec4(chroma_of(sums[0] / 4), chroma_of(sums[1] / 4)));
    }
}
