#version 460
#extension GL_GOOGLE_include_directive : require
// Tubes in the colours of a ramp. It is a kernel of its own because lavapipe runs both sides of a branch.

#include "tube.glsl"

vec3 tube_light(float emitted, float reflected, float heat, float level) {
    return (0.4 * emitted + 0.6 * reflected + 0.1 * sqrt(emitted)) * ramp_at(level).rgb;
}

#include "tube_draw.glsl"
