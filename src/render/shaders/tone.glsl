// From radiance and glow to the signal, for a picture of either layout.

layout(binding = 2, rgba16f) readonly uniform image2D radiance;
layout(binding = 3) uniform sampler2D glow;
layout(push_constant) uniform ToneMap { float strength; };
float glow_strength = strength;

const float bleach = 0.04;  // The share of each primary that reaches the others, so that bright light turns white.
const float toe = 0.02;     // Light well below this sinks to black, so that faint glow does not grey the picture.

vec3 glow_at(vec2 position) {
    return glow_strength * textureLod(glow, position / vec2(view.padded_size), 0).rgb;
}

vec3 tone_map(ivec2 pixel, vec3 haze) {
    vec3 light = imageLoad(radiance, pixel).rgb + haze;
    float brightness = dot(light, luma_weights);
    light += bleach * brightness * brightness;
    return signal_of(light * light / ((light + toe) * (light + 1)));
}
