#version 460
// One step down or up the glow's pyramid: blurs another level into this one.

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba16f) uniform image2D target;
layout(push_constant) uniform Glow {
    float kept;    // The share of the target's own light that stays.
    float spread;  // Of the four taps from the centre, in the source's texels.
};

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    ivec2 size = imageSize(target);
    if (any(greaterThanEqual(texel, size))) return;
    vec2 centre = (vec2(texel) + 0.5) / vec2(size);
    vec2 reach = spread / vec2(textureSize(source, 0));
    vec4 light = textureLod(source, centre - reach, 0) + textureLod(source, centre + reach, 0) +
                 textureLod(source, centre + vec2(reach.x, -reach.y), 0) +
                 textureLod(source, centre + vec2(-reach.x, reach.y), 0);
    light /= 4;
    if (kept > 0) light = mix(light, imageLoad(target, texel), kept);
    imageStore(target, texel, light);
}
