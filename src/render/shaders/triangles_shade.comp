#version 460
#extension GL_GOOGLE_include_directive : require
// Writes the candidate of the triangle that won each pixel.

#include "triangles.glsl"
#include "material.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

vec4 blend(ivec3 vertices, int texel, vec3 weights) {
    ivec3 at = 3 * vertices + texel;
    return mat3x4(texelFetch(data, at.x), texelFetch(data, at.y), texelFetch(data, at.z)) * weights;
}

void main() {
    if (is_off_view()) return;
    Ray ray = pixel_ray();
    uint index = winner_at(ray.pixel);
    if (index == no_primitive) {
        emit_nothing(ray.pixel);
        return;
    }
    Primitive triangle = primitive_at(index);
    vec3 weights = weights_at(triangle, ray.pixel);
    float path_length = depth_at(triangle, weights) / dot(ray.direction, view.eye.forward);
    weights /= weights.x + weights.y + weights.z;
    vec4 place = blend(triangle.vertices, 0, weights);
    vec4 facing = blend(triangle.vertices, 1, weights);

    // A generated vertex has its value in place of U, and its texture is laid on from above.
    bool is_generated = primitives.columns > 0;
    vec2 uv = is_generated ? place.xz + 0.5 : fract(vec2(place.w, facing.w));
    float value = is_generated ? place.w : (place.y - claim.low) / (claim.high - claim.low);
    vec4 color = blend(triangle.vertices, 2, weights) * ramp_at(value) * textureLod(picture, uv, 0);
    emit(ray, surface(ray, path_length, normal_to_world(facing.xyz), color), primitives.first_lane + triangle.lane);
}
