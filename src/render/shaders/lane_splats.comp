#version 460
#extension GL_GOOGLE_include_directive : require
// Generates an evidence::Splat for each sample of one lane.

#include "scene.glsl"
#include "lanes.glsl"

layout(local_size_x = 64) in;
layout(binding = 9) writeonly buffer Splats { uvec4 splats[]; };

void main() {
    uint bin = gl_GlobalInvocationID.x;
    uint age = gl_GlobalInvocationID.y;
    if (bin >= bins || age >= ages) return;
    bvec4 measured;
    float level = knots_at(bin, age, measured).y;
    uint index = (lanes.place * ages + age) * bins + bin;
    vec4 place = vec4(lane_point(float(bin), level, age), lanes.radius * (1 + abs(level)));
    splats[2 * index] = measured.y ? floatBitsToUint(place) : uvec4(~0u);
    splats[2 * index + 1] =
        floatBitsToUint(vec4(level_color(level) * (1 + 2 * level * level), 1) * ramp_at(abs(level)));
}
