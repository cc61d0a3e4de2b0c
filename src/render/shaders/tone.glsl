// From radiance and glow to the signal, for a picture of either layout.

layout(binding = 2, rgba16f) readonly uniform image2D radiance;
layout(binding = 3) uniform sampler2D glow;
layout(push_constant) uniform ToneMap { float strength; };
float glow_strength = strength;

#include "../../optics/look/shaders/tone_curve.glsl"

vec3 glow_at(vec2 position) {
    return glow_strength * textureLod(glow, position / vec2(view.padded_size), 0).rgb;
}

vec3 tone_map(ivec2 pixel, vec3 haze) {
    vec3 light = imageLoad(radiance, pixel).rgb + haze;
    float brightness = dot(light, luma_weights);
    return signal_of(
        vec3(tone_curve(light.r, brightness), tone_curve(light.g, brightness), tone_curve(light.b, brightness)));
}
