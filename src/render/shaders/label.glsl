// A label and its place, for a picture of either layout.

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 2) uniform samplerBuffer coverage;
layout(push_constant) uniform Label {
    vec3 color;
    layout(offset = 16) ivec2 corner;
    ivec2 size;
} overlay;

float coverage_at(ivec2 pixel) {
    ivec2 texel = pixel - overlay.corner;
    bool inside = all(greaterThanEqual(texel, ivec2(0))) && all(lessThan(texel, overlay.size));
    return inside ? texelFetch(coverage, texel.y * overlay.size.x + texel.x).x : 0;
}
