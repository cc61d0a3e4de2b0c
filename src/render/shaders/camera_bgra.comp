#version 460
#extension GL_GOOGLE_include_directive : require
// Puts a camera's picture behind a finished BGRA scene, whose light is screened over it.

#include "view.glsl"
#include "picture.glsl"
#include "camera.glsl"

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, view.size))) return;
    vec2 centre = vec2(pixel) + 0.5;
    float luma = excess_at(0, centre) * 255 / 219;
    vec2 blue_red = vec2(excess_at(1, centre), excess_at(2, centre)) * 255 / 112 * (1 - luma_weights.br);
    vec3 camera = clamp(luma + vec3(blue_red.x, -dot(blue_red, luma_weights.br) / luma_weights.g, blue_red.y), 0, 1);
    vec3 scene = unpackUnorm4x8(picture[bgra_word(pixel)]).xyz;
    picture[bgra_word(pixel)] = packUnorm4x8(vec4(scene + imageLoad(radiance, pixel).a * (1 - scene) * camera, 1));
}
