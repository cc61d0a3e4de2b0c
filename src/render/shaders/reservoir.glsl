// What the resolve knows of a pixel: this frame's sample in 16 bytes, and a reservoir of earlier ones in 24.

// The candidate that shows most, in as few bits as tell it from its neighbours.
struct Seen {
    uint field;    // The id's low 16 bits.
    int depth;     // 128 steps to a doubling of the path length.
    ivec3 normal;  // From 0 to 6.
};

const int farthest_depth = 4095;
const Seen nothing_seen = Seen(0, farthest_depth, ivec3(3));

struct Sample {
    vec4 light;
    Seen seen;
    uint claims;  // The bits of all claims that have a part in the light.
    bool is_fourfold;
};

// Its light is a plane over the pixel and not one colour, which keeps detail as it moves by fractions of a pixel.
struct Reservoir {
    vec4 light;  // The mean of all that it has taken in.
    vec3 slope_x;
    vec3 slope_y;
    Seen selected;
    float weight_sum;
    float count;
    float confidence;  // How often the selected candidate is the one seen.
    uint claims;
};

const float most_weight = 255;
const float steepest = 6;  // No light that is nowhere negative has a greater slope over its mean.

// It matches claim_bit() in claim_memory.cpp. Lanes, which count up from their claim's id, share its bit.
uint claim_bit(uint field) {
    return 1u << (field >> 24 & 15);
}

Seen seen_of(Candidate candidate, uint field) {
    int depth = clamp((floatBitsToInt(candidate.path_length) >> 16) - (115 << 7), 0, farthest_depth - 1);
    return Seen(field & 0xffffu, depth, ivec3(3.5 + 3 * candidate.normal));
}

uint pack_shape(Seen seen) {
    return uint(seen.depth | seen.normal.x << 12 | seen.normal.y << 15 | seen.normal.z << 18);
}

Seen unpack_seen(uvec2 words) {
    return Seen(words.x & 0xffffu, int(words.y & 0xfffu), ivec3(words.y) >> ivec3(12, 15, 18) & 7);
}

// Radiance is an unsigned float of 5 and 11 bits. All rounding is by `dither`, from 0 to 1, or a long mean would stall.
const float least_light = 1.0 / 65536;

uvec2 pack_light(vec4 light, float dither) {
    uvec3 bits = floatBitsToUint(clamp(light.rgb, 0, brightest) + least_light) - floatBitsToUint(least_light);
    bits = (bits + uint(4095 * dither)) >> 12;
    return uvec2(bits.r | bits.g << 16, bits.b | uint(clamp(light.a, 0, 1) * 1023 + 0.999 * dither) << 16);
}

vec4 unpack_light(uvec2 words) {
    uvec3 bits = uvec3(words.x, words.x >> 16, words.y) & 0xffffu;
    return vec4(uintBitsToFloat((bits << 12) + floatBitsToUint(least_light)) - least_light,
        float(words.y >> 16 & 1023) / 1023);
}

uvec4 pack_sample(Sample taken, float dither) {
    return uvec4(pack_light(taken.light, dither), taken.seen.field | taken.claims << 16,
                 pack_shape(taken.seen) | uint(taken.is_fourfold) << 21);
}

Sample unpack_sample(uvec4 words) {
    return Sample(unpack_light(words.xy), unpack_seen(words.zw), words.z >> 16, words.w >> 21 != 0);
}

uint pack_slope(vec3 slope, vec3 mean, float dither) {
    uvec3 steps = uvec3(clamp(slope / (steepest * mean + 1e-9), -1, 1) * 255 + 255 + 0.999 * dither);
    return steps.r | steps.g << 9 | steps.b << 18;
}

vec3 unpack_slope(uint word, vec3 mean) {
    return vec3((ivec3(word) >> ivec3(0, 9, 18) & 511) - 255) * mean * (steepest / 255);
}

void pack_reservoir(Reservoir reservoir, float dither, out uvec4 light, out uvec2 identity) {
    uint count = uint(min(reservoir.count + 0.5, 1023));
    light = uvec4(pack_light(reservoir.light, dither), pack_slope(reservoir.slope_x, reservoir.light.rgb, dither),
                  pack_slope(reservoir.slope_y, reservoir.light.rgb, dither));
    light.yzw |= uvec3(uint(63 * reservoir.confidence + 0.999 * dither) << 26, count << 27, count >> 5 << 27);
    identity = uvec2(reservoir.selected.field | reservoir.claims << 16,
                     pack_shape(reservoir.selected) | uint(8 * min(reservoir.weight_sum, most_weight) + 0.5) << 21);
}

Reservoir unpack_reservoir(uvec4 light, uvec2 identity) {
    vec4 mean = unpack_light(light.xy);
    return Reservoir(mean, unpack_slope(light.z, mean.rgb), unpack_slope(light.w, mean.rgb), unpack_seen(identity),
                     float(identity.y >> 21) / 8, float(light.z >> 27 | light.w >> 27 << 5), float(light.y >> 26) / 63,
                     identity.x >> 16);
}
