#version 460
#extension GL_GOOGLE_include_directive : require
// Generates the vertices of a sheet through one lane's curves.

#include "scene.glsl"
#include "lanes.glsl"
#include "vertices.glsl"

vec3 point_on(vec4 knots, uint bin, float t, uint age) {
    return lane_point(float(bin) + t, spline(knots, t), age);
}

vec3 beside(uint bin, float t, uint age, vec3 otherwise) {
    bvec4 measured;
    vec4 knots = knots_at(bin, min(age, ages - 1), measured);
    return age < ages && measured.y && (measured.z || t == 0) ? point_on(knots, bin, t, age) : otherwise;
}

void main() {
    uint point = gl_GlobalInvocationID.x;
    uint age = gl_GlobalInvocationID.y;
    if (point >= lane_points() || age >= ages) return;
    uint bin = point / lanes.subdivisions;
    float t = float(point % lanes.subdivisions) / float(lanes.subdivisions);
    bvec4 measured;
    vec4 knots = knots_at(bin, age, measured);
    float level = spline(knots, t);
    vec3 position = lane_point(float(bin) + t, level, age);
    vec3 across = point_on(knots, bin, t + 0.05, age) - point_on(knots, bin, t - 0.05, age);
    vec3 back = beside(bin, t, age + 1, position) - beside(bin, t, age - 1, position);
    write_vertex((lanes.place * ages + age) * lane_points() + point, measured.y && (measured.z || t == 0), position,
                 normalize(cross(across, back - vec3(0, 0, 1e-9))), abs(level), level_color(level));
}
