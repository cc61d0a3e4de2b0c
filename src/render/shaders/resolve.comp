#version 460
#extension GL_GOOGLE_include_directive : require
// The spatiotemporal reservoir. docs/rendering.md gives the method.
//
// Reservoirs merge as in ReSTIR (Bitterli et al. 2020), but over what is visible, and the light shown is the mean of
// all candidates and not the selected one's. That mean moves with its slopes, as in van Leer's third scheme (1977).

#include "view.glsl"
#include "candidate.glsl"
#include "light.glsl"
#include "reservoir.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 1) uniform usamplerBuffer noise;
layout(binding = 2, rgba32ui) readonly uniform uimage2D samples;
layout(binding = 3, r32ui) readonly uniform uimage2D motions;
layout(binding = 4, rgba32ui) readonly uniform uimage2D old_light;
layout(binding = 5, rg32ui) readonly uniform uimage2D old_identity;
layout(binding = 6, rgba32ui) writeonly uniform uimage2D new_light;
layout(binding = 7, rg32ui) writeonly uniform uimage2D new_identity;
layout(binding = 8, rgba16f) uniform image2D radiance;

#include "noise.glsl"

// It matches Changes in claim_memory.hpp.
struct Changes {
    uint replaced;
    uint revised;
    uint moved;
    float eye_travel;
};
layout(push_constant) uniform ChangesBlock { Changes changes_block; };
Changes changes = changes_block;

const float most_weight_revised = 5;
const float most_weight_moving = 10;
const float most_weight_beside_fourfold = 1;
const float parallax_borne_px = 1;
const float depth_tolerance = 6;
const float depth_steps_an_e_fold = 128 / log(2.0);
const int normal_tolerance = 2;

// This frame's 3 by 3 samples.
struct Around {
    Sample centre;
    vec4 darkest;
    vec4 lightest;
    uint fields;  // A bit for each id, modulo 32.
    uint claims;
    ivec4 least;  // Normal and depth.
    ivec4 most;
    ivec2 nearest;
    ivec2 farthest;  // That is not the background.
    vec4 kindred;    // The weighted light of the neighbours that agree with the centre.
    float kindred_weight;
    bool is_fourfold;  // Any is, and so the background beside it was sampled four times too.
};

bool agree(Seen a, Seen b) {
    ivec3 turn = abs(a.normal - b.normal);
    return a.field == b.field && abs(a.depth - b.depth) <= depth_tolerance &&
        max(turn.x, max(turn.y, turn.z)) <= normal_tolerance;
}

void look_at(inout Around around, inout int farthest, ivec2 pixel, ivec2 offset) {
    ivec2 at = clamp(pixel + offset, ivec2(0), view.size - 1);
    Sample other = unpack_sample(imageLoad(samples, at));
    around.darkest = min(around.darkest, other.light);
    around.lightest = max(around.lightest, other.light);
    around.fields |= 1u << (other.seen.field & 31);
    around.claims |= other.claims;
    around.is_fourfold = around.is_fourfold || other.is_fourfold;
    around.nearest = other.seen.depth < around.least.w ? at : around.nearest;
    bool is_farther = other.seen.depth > farthest && other.seen.depth != farthest_depth;
    around.farthest = is_farther ? at : around.farthest;
    farthest = is_farther ? other.seen.depth : farthest;
    around.least = min(around.least, ivec4(other.seen.normal, other.seen.depth));
    around.most = max(around.most, ivec4(other.seen.normal, other.seen.depth));
    vec2 away = vec2(offset) + view.jitter;
    float weight = agree(other.seen, around.centre.seen) ? exp(-2.5 * dot(away, away)) : 0;
    around.kindred += weight * other.light;
    around.kindred_weight += weight;
}

Around look_around(ivec2 pixel) {
    Sample centre = unpack_sample(imageLoad(samples, pixel));
    ivec4 shape = ivec4(centre.seen.normal, centre.seen.depth);
    Around around = Around(centre, centre.light, centre.light, 1u << (centre.seen.field & 31), centre.claims,
                           shape, shape, pixel, pixel, vec4(0), 0, centre.is_fourfold);
    int farthest = shape.w == farthest_depth ? -1 : shape.w;
    for (int index = 0; index < 8; ++index) {
        int cell = index + index / 4;
        look_at(around, farthest, pixel, ivec2(cell % 3, cell / 3) - 1);
    }
    return around;
}

vec2 motion_at(ivec2 pixel) {
    return unpack_identity(uvec2(0, imageLoad(motions, pixel).x)).to_previous;
}

// Whether something around the pixel could be what a reservoir selected.
bool is_supported(Seen selected, Around around, int depth_slack) {
    ivec4 shape = ivec4(selected.normal, selected.depth);
    ivec4 slack = ivec4(ivec3(normal_tolerance), depth_slack);
    return (around.fields >> (selected.field & 31) & 1) != 0 && all(greaterThanEqual(shape, around.least - slack)) &&
           all(lessThanEqual(shape, around.most + slack));
}

// Merges the reservoirs that the pixel overlapped in the last frame, each for the part that it overlapped.
Reservoir recall(ivec2 pixel, vec2 motion, Around around, float chance) {
    float nearest_path = exp2(float(around.least.w) / 128 - 12);
    float drift = changes.eye_travel / nearest_path + 2 * length(motion) / view.eye.focal_px;
    int depth_slack = int(depth_tolerance + depth_steps_an_e_fold * min(drift, 1));
    ivec2 corner = pixel + ivec2(floor(motion));
    vec2 shift = fract(motion);

    Reservoir merged = Reservoir(vec4(0), vec3(0), vec3(0), nothing_seen, 0, 0, 0, 0);
    float area = 0;
    vec2 lopsided = vec2(0);
    for (int tap = 0; tap < 4; ++tap) {
        ivec2 side = ivec2(tap & 1, tap >> 1);
        ivec2 at = clamp(corner + side, ivec2(0), view.size - 1);
        Reservoir old = unpack_reservoir(imageLoad(old_light, at), imageLoad(old_identity, at).xy);
        uint claims = old.claims | around.claims;
        // Where nothing has changed, the evidence itself says that the reservoir holds this pixel's candidates.
        bool is_still = (claims & (changes.moved | changes.revised)) == 0;
        bool is_valid = at == corner + side && (claims & changes.replaced) == 0 && view.frame > 0 &&
                        (is_still || is_supported(old.selected, around, depth_slack));
        vec2 extent = mix(1 - shift, shift, vec2(side));
        float share = is_valid ? extent.x * extent.y : 0;
        vec2 there = (shift - vec2(side)) / 2;  // The overlap's centre in the old pixel, and its opposite in the new.
        vec4 light = old.light + vec4(there.x * old.slope_x + there.y * old.slope_y, 0);
        area += share;
        lopsided -= share * there;
        merged.light += share * light;
        merged.slope_x += share * (extent.x * extent.x * old.slope_x - 12 * there.x * light.rgb);
        merged.slope_y += share * (extent.y * extent.y * old.slope_y - 12 * there.y * light.rgb);
        merged.count += share * old.count;
        merged.confidence += share * old.confidence;
        merged.claims |= share > 0 ? old.claims : 0;
        float weight = share * old.weight_sum;
        merged.weight_sum += weight;
        // One number serves every choice, stretched back to the whole range after each.
        float odds = weight / max(merged.weight_sum, 1e-9);
        bool is_chosen = chance < odds;
        if (is_chosen) merged.selected = old.selected;
        chance = is_chosen ? chance / odds : (chance - odds) / (1 - odds);
    }
    float per_area = 1 / max(area, 1e-9);
    merged.light *= per_area;
    merged.slope_x = (merged.slope_x - 12 * lopsided.x * merged.light.rgb) * per_area;
    merged.slope_y = (merged.slope_y - 12 * lopsided.y * merged.light.rgb) * per_area;
    merged.confidence *= per_area;
    // A reservoir that lost a part speaks for the whole pixel far less than its area says.
    merged.weight_sum = min(merged.weight_sum, area / max(2 * (1 - area), 1e-4));
    merged.selected.depth = clamp(merged.selected.depth, around.least.w, around.most.w);
    return merged;
}

// Where things move or change, history may say little that this frame's samples do not allow.
void restrain(inout Reservoir reservoir, Around around) {
    uint claims = reservoir.claims | around.claims;
    if ((claims & (changes.moved | changes.revised)) == 0) return;
    bool is_revised = (claims & changes.revised) != 0;
    vec4 slack = (around.lightest - around.darkest) * (is_revised ? 0 : 0.25 * (1 - reservoir.confidence));
    reservoir.light = max(clamp(reservoir.light, around.darkest - slack, around.lightest + slack), 0);
    vec3 room = 4 * max(min(reservoir.light - around.darkest, around.lightest - reservoir.light).rgb, 0);
    vec3 kept = min(room / (abs(reservoir.slope_x) + abs(reservoir.slope_y) + 1e-9), 1);
    reservoir.slope_x *= kept;
    reservoir.slope_y *= kept;
    if (around.darkest == around.lightest) reservoir.claims = 0;  // No trace of them is left.
    float parallax = distance(motion_at(around.nearest), motion_at(around.farthest));
    // Moving blurs a little, which is worth less the better the new sample is.
    float most = is_revised ? most_weight_revised : most_weight_moving;
    most = around.is_fourfold ? most_weight_beside_fourfold : most;
    reservoir.weight_sum = min(reservoir.weight_sum, min(most, parallax_borne_px / max(parallax, 1e-3)));
}

// One step of least squares for the plane, and of weighted reservoir sampling for the selection.
void take_in(inout Reservoir reservoir, Sample taken, bool is_fourfold, float chance) {
    float weight = is_fourfold ? 4 : 1;
    vec2 at = is_fourfold ? vec2(0) : view.jitter;
    vec4 rise = vec4(at.x * reservoir.slope_x + at.y * reservoir.slope_y, 0);
    vec4 surprise = taken.light - reservoir.light - rise;
    reservoir.weight_sum += weight;
    reservoir.count += weight;
    float gain = weight / reservoir.weight_sum;
    // Slopes that rest on few samples are trusted less.
    reservoir.light = max(reservoir.light + gain * (surprise + gain * rise), 0);
    vec2 lever = 24 * at * (1 - gain) / (reservoir.weight_sum + 3);
    reservoir.slope_x += lever.x * surprise.rgb;
    reservoir.slope_y += lever.y * surprise.rgb;
    float confirmed = agree(reservoir.selected, taken.seen) ? 1 : 0;
    reservoir.confidence = mix(reservoir.confidence, confirmed, max(gain, 0.125));
    if (chance < gain) reservoir.selected = taken.seen;
    reservoir.claims |= taken.claims;
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, view.padded_size))) return;
    Around around = look_around(pixel);
    // The background is the same everywhere, so beside an edge it may as well move with the edge.
    ivec2 leader = around.centre.seen.depth == farthest_depth ? around.nearest : pixel;
    vec2 motion = (around.claims & changes.moved) != 0 ? motion_at(leader) : vec2(0);
    Reservoir reservoir = recall(pixel, motion, around, blue_noise(pixel, 0));
    restrain(reservoir, around);
    take_in(reservoir, around.centre, around.is_fourfold && (around.centre.is_fourfold || leader != pixel),
        blue_noise(pixel, 1));

    uvec4 light_words;
    uvec2 identity_words;
    pack_reservoir(reservoir, blue_noise(pixel, 2), light_words, identity_words);
    imageStore(new_light, pixel, light_words);
    imageStore(new_identity, pixel, identity_words.xyxy);

    // Neighbours stand in for the samples that a young reservoir lacks. They are not kept, so no blur builds up.
    float youth = around.is_fourfold ? 0 : max(1 - reservoir.count / 16, 0);
    vec4 light = (reservoir.weight_sum * reservoir.light + youth * around.kindred) /
                 (reservoir.weight_sum + youth * around.kindred_weight);
    imageStore(radiance, pixel, min(over(imageLoad(radiance, pixel), light), brightest));
}
