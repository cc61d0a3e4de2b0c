#version 460
#extension GL_GOOGLE_include_directive : require
// Writes the candidate of the splat that won each pixel. Splats are not lit: their colour is their light.

#include "splats.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

void main() {
    if (is_off_view()) return;
    Ray ray = pixel_ray();
    uint index = winner_at(slot_of(ray.pixel, 0));
    if (index == no_primitive) {
        emit_nothing(ray.pixel);
        return;
    }
    Primitive splat = primitive_at(index);
    bool is_generated = primitives.columns > 0;
    float rise = (texelFetch(data, 2 * int(index)).y - claim.low) / (claim.high - claim.low);
    vec3 color = splat.color.rgb * (is_generated ? vec3(1) : ramp_at(rise).rgb) * claim.color * (1 + claim.emission);
    uint lane = is_generated ? primitives.first_lane + index / (primitives.columns * primitives.rows) : 0;
    emit(ray, Candidate(splat.centre.z / dot(ray.direction, view.eye.forward), -ray.direction, 1, color, 0), lane);
}
