#version 460
#extension GL_GOOGLE_include_directive : require
// Sphere-traces a sampled signed distance (Hart 1996), in a volume or drawn up from a page. The box cuts the body.

#include "scene.glsl"
#include "material.glsl"
#include "field.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

const int most_steps = 512;
const float shortest_step_cells = 0.35;

// In cells. Where nothing was measured there is no body, and no knowing how far off one is.
float gap_at(vec3 point) {
    float cells = max(field_cells.x, 1);
    return cells * field_at(point, 1 / cells);
}

vec3 gradient_at(vec3 point) {
    vec3 spacing = 0.5 / max(field_cells, 1);
    vec3 gradient = vec3(0, 1e-12, 0);
    for (int side = min(claim.layer, 0); side < 6; ++side) {
        vec3 axis = vec3(equal(ivec3(side >> 1), ivec3(0, 1, 2))) * float(1 - 2 * (side & 1));
        gradient += axis / spacing * gap_at(point + axis * spacing);
    }
    return gradient;
}

void main() {
    if (is_off_view()) return;
    Ray ray = pixel_ray();
    vec2 span = span_in_box(ray);
    float way_a_cell = 1 / max(length(ray.own_direction * field_cells), 1e-9);
    float way = span.x;
    float last_way = way;
    float last_gap = 0;
    float gap = 1;
    for (int taken = 0; taken < most_steps && span.x < span.y; ++taken) {
        gap = gap_at(ray.own_origin + way * ray.own_direction);
        if (gap < 0 || way >= span.y) break;
        last_way = way;
        last_gap = gap;
        way = min(way + max(gap, shortest_step_cells) * way_a_cell, span.y);
    }
    if (gap >= 0) {
        emit_nothing(ray.pixel);
        return;
    }
    bool is_cut = way == span.x;
    way = mix(last_way, way, last_gap / (last_gap - gap));
    vec3 point = ray.own_origin + way * ray.own_direction;
    vec3 face = step(max(abs(point.yzx), abs(point.zxy)), abs(point)) * sign(point);
    vec4 color = ramp_at(point.y + 0.5) * textureLod(picture, point.xz + 0.5, 0);
    emit(ray, surface(ray, way, normal_to_world(is_cut ? face : gradient_at(point)), color), 0);
}
