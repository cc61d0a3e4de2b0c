#version 460
#extension GL_GOOGLE_include_directive : require
// A picture as the colour of a level sheet. `picture` is the claim's resource.

#include "scene.glsl"
#include "material.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

void main() {
    if (is_off_view()) return;
    Ray ray = pixel_ray();
    float way = -ray.own_origin.y / ray.own_direction.y;
    vec2 point = ray.own_origin.xz + way * ray.own_direction.xz;
    if (way > 0 && all(lessThan(abs(point), vec2(0.5)))) {
        emit(ray, surface(ray, way, normal_to_world(vec3(0, 1, 0)), textureLod(picture, point + 0.5, 0)), 0);
    } else {
        emit_nothing(ray.pixel);
    }
}
