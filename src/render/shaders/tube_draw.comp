#version 460
#extension GL_GOOGLE_include_directive : require
// Tubes that glow as blackbodies.

#include "tube.glsl"

vec3 tube_light(float emitted, float reflected, float heat, float level) {
    return emitted * blackbody(heat) + reflected * skylight;
}

#include "tube_draw.glsl"
