#version 460
#extension GL_GOOGLE_include_directive : require
// A picture as the colour of a level sheet. `picture` is the claim's resource.

#include "scene.glsl"
#include "material.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform HeatMap { int row_texels; };  // Of `data`, or 0 if the picture has its own colours.

vec4 color_at(vec2 share) {
    if (row_texels == 0) return textureLod(picture, share, 0);
    ivec2 texel = min(ivec2(share * vec2(claim.extent.xy)), claim.extent.xy - 1);
    float value = texelFetch(data, texel.y * row_texels + texel.x).x;
    return are_finite(value.xxxx).x ? ramp_at(clamp((value - claim.low) / (claim.high - claim.low), 0, 1)) : vec4(0);
}

void main() {
    if (is_off_view()) return;
    Ray ray = pixel_ray();
    float way = -ray.own_origin.y / ray.own_direction.y;
    vec2 point = ray.own_origin.xz + way * ray.own_direction.xz;
    if (way > 0 && all(lessThan(abs(point), vec2(0.5)))) {
        emit(ray, surface(ray, way, normal_to_world(vec3(0, 1, 0)), color_at(point + 0.5)), 0);
    } else {
        emit_nothing(ray.pixel);
    }
}
