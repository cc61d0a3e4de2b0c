// A rolling texture's samples and their places, which are the same for every lowering of it.

// It matches LaneConstants in lanes.hpp. Places are in the claim's own space.
struct Lanes {
    vec3 low;     // Of the lane being drawn,
    uint place;   // and its number among those shown.
    vec3 size;
    uint shown;
    uint first_lane;
    uint newest_slot;
    uint subdivisions;
    uint nearest_age;
    float radius;
    float full_scale;
    float power;
    float emission;
    bool waveform;
};

layout(push_constant) uniform LanesBlock { Lanes lanes_block; };
Lanes lanes = lanes_block;
uint bins = claim.extent.x;
uint ages = claim.extent.z;

uint lane_points() {
    return (bins - 1) * lanes.subdivisions + 1;
}

// The levels of the bins from one before `bin` to two after: from 0 to 1, or from -1 in a waveform. Any other
// counts from the claim's low value.
vec4 knots_at(uint bin, uint age, out bvec4 measured) {
    uint slot = (lanes.newest_slot + ages - age) % ages;
    ivec4 at = int((slot * claim.extent.y + lanes.first_lane + lanes.place) * bins) +
               clamp(int(bin) + ivec4(-1, 0, 1, 2), 0, int(bins) - 1);
    vec4 values = vec4(texelFetch(data, at.x).x, texelFetch(data, at.y).x, texelFetch(data, at.z).x,
        texelFetch(data, at.w).x);
    measured = are_finite(values);
    values = mix(vec4(0), values - (lanes.waveform ? 0 : claim.low), measured);
    values = mix(values.yyzz, values, measured);
    vec4 sides = lanes.waveform ? sign(values) : vec4(1);
    vec4 knots = min(pow(clamp(sides * values / lanes.full_scale, 1e-12, 1e12), vec4(lanes.power)), 100);
    return sides * knots * inversesqrt(sqrt(1 + knots * knots * knots * knots));
}

// The Catmull-Rom spline between the middle two of four evenly spaced values.
float spline(vec4 knots, float t) {
    float level = knots.y + 0.5 * t * (knots.z - knots.x + t * (dot(knots, vec4(2, -5, 4, -1)) +
                                                                t * dot(knots, vec4(-1, 3, -3, 1))));
    return clamp(level, lanes.waveform ? -1 : 0, 1);
}

// `along` counts bins.
vec3 lane_point(float along, float level, uint age) {
    float height = lanes.waveform ? 0.5 + 0.5 * level : level;
    return lanes.low + lanes.size * vec3(along / float(max(bins, 2) - 1), height, 1 - float(age) / float(ages));
}

const vec3 skylight = vec3(0.035, 0.13, 0.52);  // What a cold sample reflects.

// From 1000 K to 5200 K: Planck's law in Wien's limit at a wavelength for each primary, relative to red and to the
// white of 6500 K.
vec3 blackbody(float heat) {
    const vec3 wavelength_nm = vec3(620, 540, 450);
    const float second_radiation_constant = 1.4388e7;  // nm K
    const vec2 steepness = second_radiation_constant * (1 / wavelength_nm.gb - 1 / wavelength_nm.r);
    return vec3(1, exp(steepness * (1 / 6500.0 - 1 / mix(1000, 5200, heat * heat))));
}

// Of a sheet or a splat that has no ramp.
vec3 level_color(float level) {
    return claim.has_ramp ? vec3(1) : mix(0.6 * skylight, blackbody(abs(level)), smoothstep(0.1, 0.5, abs(level)));
}
