// A camera's NV12 texture, as large as fits the view, for a picture of either layout.

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 2, rgba16f) readonly uniform image2D radiance;  // Its alpha is how much light the scene lets pass.
layout(binding = 3) uniform samplerBuffer texels;
layout(push_constant) uniform Camera {
    ivec2 texture_size;
    float texels_per_pixel;
    int taps_across;
};
ivec2 size = texture_size;
float scale = texels_per_pixel;
int taps = taps_across;

const float black = 16.0 / 255;
const float grey = 128.0 / 255;

// Component 0 is luma. 1 and 2 are Cb and Cr, whose texels are twice as large.
float code_at(int component, ivec2 texel) {
    ivec2 at = clamp(texel, ivec2(0), (component == 0 ? size : size / 2) - 1);
    int index = component == 0 ? at.y * size.x + at.x : (size.y + at.y) * size.x + 2 * at.x + component - 1;
    return texelFetch(texels, index).x;
}

float interpolate(int component, vec2 position) {
    ivec2 corner = ivec2(floor(position - 0.5));
    vec2 share = position - 0.5 - vec2(corner);
    return mix(mix(code_at(component, corner), code_at(component, corner + ivec2(1, 0)), share.x),
               mix(code_at(component, corner + ivec2(0, 1)), code_at(component, corner + 1), share.x), share.y);
}

// The mean over the output sample that is centred on `screen`, less the code of no light. Nothing beside the picture.
float excess_at(int component, vec2 screen) {
    vec2 position = (screen - 0.5 * vec2(view.size)) * scale + 0.5 * vec2(size);
    if (any(lessThan(position, vec2(0))) || any(greaterThan(position, vec2(size)))) return 0;
    if (component > 0) position /= 2;
    float sum = 0;
    for (int tap = 0; tap < taps * taps; ++tap) {
        sum += interpolate(component, position + scale * ((vec2(tap % taps, tap / taps) + 0.5) / taps - 0.5));
    }
    return sum / (taps * taps) - (component == 0 ? black : grey);
}
