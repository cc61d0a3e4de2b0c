#version 460
#extension GL_GOOGLE_include_directive : require
// Writes the candidate of the triangles that won each pixel's samples: their mean light, and the rest of the nearest.

#include "triangles.glsl"
#include "material.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

vec4 blend(ivec3 vertices, int texel, vec3 weights) {
    ivec3 at = 3 * vertices + texel;
    return mat3x4(texelFetch(data, at.x), texelFetch(data, at.y), texelFetch(data, at.z)) * weights;
}

// Samples pass through the two ends of a rolling sheet, but the ends themselves stay where they are.
bool is_at_an_end(vec3 point, ivec2 pixel) {
    vec3 end = vec3(point.xy, point.z > 0 ? 0.5 : 1 / float(claim.extent.z) - 0.5);
    return distance(project(view.eye, transform(claim.to_world, end)).xy, vec2(pixel) + 0.5) < 1;
}

Candidate shade(Primitive triangle, Ray ray, vec2 position, out vec3 point) {
    vec3 weights = weights_at(triangle, position);
    float path_length = depth_at(triangle, weights) / dot(ray.direction, view.eye.forward);
    weights /= weights.x + weights.y + weights.z;
    vec4 place = blend(triangle.vertices, 0, weights);
    vec4 facing = blend(triangle.vertices, 1, weights);
    point = place.xyz;

    // A generated vertex has its value in place of U, and its texture is laid on from above.
    bool is_generated = primitives.columns > 0;
    vec2 uv = is_generated ? place.xz + 0.5 : fract(vec2(place.w, facing.w));
    float value = is_generated ? place.w : (place.y - claim.low) / (claim.high - claim.low);
    vec4 color = blend(triangle.vertices, 2, weights) * ramp_at(value) * textureLod(picture, uv, 0);
    return surface(ray, path_length, normal_to_world(facing.xyz), color);
}

void main() {
    if (is_off_view()) return;
    Ray ray = pixel_ray();
    Candidate nearest = Candidate(1e38, vec3(0, 1, 0), 0, vec3(0), 0);
    vec3 nearest_point = vec3(0);
    uint lane = 0;
    vec4 light = vec4(0);
    float covered = 0;
    for (int sample_index = 0; sample_index < primitives.samples; ++sample_index) {
        uint index = winner_at(slot_of(ray.pixel, sample_index));
        if (index == no_primitive) continue;
        Primitive triangle = primitive_at(index);
        vec3 point;
        Candidate candidate = shade(triangle, ray, sample_position(ray.pixel, sample_index), point);
        light += candidate.coverage * vec4(candidate.radiance, candidate.transmittance);
        covered += candidate.coverage;
        if (candidate.path_length < nearest.path_length) {
            nearest = candidate;
            nearest_point = point;
            lane = primitives.first_lane + triangle.lane;
        }
    }
    if (covered == 0) {
        emit_nothing(ray.pixel);
        return;
    }
    if (is_at_an_end(nearest_point, ray.pixel)) claim.scroll = vec3(0);
    light /= covered;
    uvec4 words = pack_candidate(Candidate(nearest.path_length, nearest.normal, covered / primitives.samples,
        light.rgb, light.a));
    emit_packed(ray.pixel, primitives.samples > 1 ? as_fourfold(words) : words, lane,
        view.eye.position + nearest.path_length * ray.direction);
}
