// What the coarse pass says of a tile's risk: the squared error that its preview is expected to have, as the mean over
// its pixels and the sum over three channels of display colour from 0 to 1. This is both GLSL and C++.

// The display colour of a radiance, without glow and dither.
vec3 shown(vec3 light) {
    float brightness = dot(light, vec3(0.2126f, 0.7152f, 0.0722f));
    return sqrt(vec3(tone_curve(light.r, brightness), tone_curve(light.g, brightness), tone_curve(light.b, brightness)));
}

// The share of one of a tile's four sides, which runs from `from` to `to` in a line of four coarse samples. A step
// shows in the third difference, which a smooth slope or curve does not have. One at a random place costs a sixth of
// its height squared, and crosses two sides.
float side_risk(vec3 before, vec3 from, vec3 to, vec3 after) {
    vec3 rise = to - from;
    vec3 bend_in = rise - (from - before);
    vec3 bend_out = (after - to) - rise;
    vec3 jump = (bend_in - bend_out) * 0.5f;
    float bends = dot(bend_in, bend_in) + dot(bend_out, bend_out);
    return (min(dot(rise, rise), dot(jump, jump)) + 0.02f * bends) / 12.0f;
}

// A tile is seeded if its preview is expected to be off by a level of 255 in each channel.
const float seeding_risk = 3.0f / (255 * 255);

// Risks are ranked by level: four to a doubling, from 2^-24 up.
const int risk_levels = 104;

int level_of(float risk) {
    return clamp((floatBitsToInt(risk) >> 21) - 4 * (127 - 24), 0, risk_levels - 1);
}

// The risk view: a display colour, dimmed where a tile is not seeded and tinted from violet to yellow where it is.
vec3 with_risk(vec3 color, int level) {
    int seeding_level = level_of(seeding_risk);
    float heat = clamp(float(level - seeding_level) / 48.0f, 0.0f, 1.0f);
    vec3 tint = mix(mix(vec3(0.25f, 0.1f, 0.7f), vec3(0.95f, 0.2f, 0.25f), min(2.0f * heat, 1.0f)),
                    vec3(1.0f, 0.95f, 0.3f), max(2.0f * heat - 1.0f, 0.0f));
    return level < seeding_level ? color * 0.55f : mix(color, tint, 0.35f + 0.35f * heat);
}
