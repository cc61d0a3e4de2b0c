#version 460
#extension GL_GOOGLE_include_directive : require
// Marches through a volume as far as the nearest opaque candidate, from an offset that blue noise chooses.

#include "scene.glsl"
#include "material.glsl"
#include "field.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform Cloud {
    float steps_a_cell;
    bool only_absorbs;
};

const float most_steps = 512;
const float opaque_depth = 7;

float level_of(float value) {
    return clamp((value - claim.low) / (claim.high - claim.low), 0, 1);
}

float per_length = claim.optical_depth * claim.opacity / claim.size.x;

// Four taps, each twice as long as the last, of the nearest texel.
float depth_to_sun(vec3 point, float offset) {
    vec3 direction = mat3(claim.from_world) * to_sun;
    float depth = 0;
    for (float stride = claim.size.x / 32; stride < claim.size.x / 3; stride *= 2) {
        vec3 tap = point + (stride * (1 + offset) - claim.size.x / 32) * direction;
        float level = level_of(field_texel(ivec3(cell_of(tap) + 0.5), claim.low));
        depth += all(lessThan(abs(tap), vec3(0.5))) ? level * stride * per_length : 0;
    }
    return depth;
}

Candidate nearest_opaque(ivec2 pixel) {
    Candidate nearest = Candidate(1e30, vec3(0), 1, view.background, 0);
    for (int layer = 0; layer < claim.layer; ++layer) {
        Candidate other = unpack_candidate(imageLoad(candidates, ivec3(pixel, layer)));
        bool is_opaque = other.coverage * (1 - other.transmittance) > 0.99;
        if (is_opaque && other.path_length < nearest.path_length) nearest = other;
    }
    return nearest;
}

void main() {
    if (is_off_view()) return;
    Ray ray = pixel_ray();
    Candidate behind = nearest_opaque(ray.pixel);
    vec2 span = span_in_box(ray);
    float reach = min(span.y, behind.path_length) - span.x;
    float cells = reach * length(ray.own_direction * field_cells);
    float steps = reach > 0 ? clamp(ceil(cells * steps_a_cell), 4, most_steps) : 0;
    float stride = reach / max(steps, 1);
    float offset = blue_noise(ray.pixel, 3);
    float sun_offset = blue_noise(ray.pixel, 4);

    vec3 light = vec3(0);
    float depth = 0;
    float passing = 1;
    float weighted_way = 0;
    for (float taken = 0; taken < steps && depth < opaque_depth; ++taken) {
        float way = span.x + (taken + offset) * stride;
        vec3 point = ray.own_origin + way * ray.own_direction;
        float level = level_of(field_at(point, claim.low));
        if (level == 0) continue;
        vec4 color = ramp_at(level);
        depth += level * color.a * stride * per_length;
        float stopped = passing - exp(-depth);
        passing -= stopped;
        weighted_way += stopped * way;
        if (only_absorbs) continue;
        // The second term stands for light that was scattered many times, which reaches deeper.
        float shade = depth_to_sun(point, fract(sun_offset + 0.618034 * taken));
        vec3 lit = sunlight * (0.5 * exp(-shade) + 0.15 * exp(-0.25 * shade)) + ambient(vec3(0, point.y, 0));
        light += stopped * color.rgb * claim.color * (lit + claim.emission * level);
    }
    if (passing > 0.9999) {
        emit_nothing(ray.pixel);
        return;
    }
    float way = weighted_way / (1 - passing);
    if (only_absorbs) {
        // Transmittance is grey, so the colours that pass better than the worst are given as light.
        vec3 through = passing * pow(clamp(claim.color, 1e-4, 1), vec3(depth));
        passing = min(through.r, min(through.g, through.b));
        light = (through - passing) * behind.radiance;
    }
    emit(ray, Candidate(way, -ray.direction, 1, light, passing), 0);
}
