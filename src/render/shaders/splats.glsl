// Round Gaussians over `data`, which holds evidence::Splat. Each takes a sample with the chance of its opacity, so
// the resolve's mean is their blend in depth order with no sort (Enderton et al. 2010, Kheradmand et al. 2025).

#include "raster.glsl"

struct Primitive {
    bool is_valid;
    vec3 centre;  // On the screen, and its depth.
    float radius_px;
    vec4 color;
};

const float least_radius_px = 0.6;  // A smaller splat is spread this wide, and so much fainter.
const float reach = 1.4;            // In radii. 2% of its light lies beyond.

Primitive primitive_at(uint index) {
    vec4 place = texelFetch(data, 2 * int(index));
    vec4 color = texelFetch(data, 2 * int(index) + 1);
    vec3 centre = project(view.eye, transform(claim.to_world, place.xyz));
    float radius = place.w * primitives.radius_scale;
    float exact_px = radius * view.eye.focal_px / centre.z;
    float radius_px = max(exact_px, least_radius_px);
    // One that the eye is about to enter fades, or it would fill the screen.
    color.a *= claim.opacity * exact_px * exact_px / (radius_px * radius_px) * clamp(centre.z / (4 * radius) - 1, 0, 1);
    bool is_valid = all(are_finite(place)) && all(are_finite(texelFetch(data, 2 * int(index) + 1)));
    return Primitive(is_valid, centre, radius_px, color);
}

ivec4 pixels_of(Primitive splat) {
    if (!(splat.centre.z > nearest_depth && splat.color.a > 0)) return ivec4(0, 0, -1, -1);
    return pixels_within(splat.centre.xy - reach * splat.radius_px, splat.centre.xy + reach * splat.radius_px);
}

void plot(Primitive splat, uint index, ivec2 pixel) {
    vec2 offset = (vec2(pixel) + 0.5 - splat.centre.xy) / splat.radius_px;
    float squared = dot(offset, offset);
    if (squared < reach * reach && blue_noise(pixel, claim.field + index) < splat.color.a * exp(-2 * squared)) {
        offer(slot_of(pixel, 0), splat.centre.z, index);
    }
}
