#version 460
#extension GL_GOOGLE_include_directive : require
// Chooses the `quota` riskiest of the tiles that wait, by counting ranks in place of sorting. A dispatch does one step.

#include "../shaders/view.glsl"
#include "../shaders/candidate.glsl"
#include "../../optics/look/shaders/tone_curve.glsl"
#include "../../optics/schedule/contrast.glsl"
#include "tiles.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 1, rgba32ui) readonly uniform uimage2DArray candidates;
layout(binding = 2, rg32ui) readonly uniform uimage2DArray identities;
layout(binding = 3, rgba32ui) uniform uimage2DArray samples;  // The coarse pass's candidates, and their identities.
layout(binding = 4) uniform usamplerBuffer seeds;
layout(binding = 5) buffer States { uint states[]; };
layout(binding = 6) buffer Ranks { uint ranks[]; };
layout(push_constant) uniform Choose {
    int step_number;
    int layer;
    uint quota;
    bool begins_round;
};

void keep_sample(ivec2 tile) {
    imageStore(samples, ivec3(tile, 0), imageLoad(candidates, ivec3(tile * tile_side, layer)));
    imageStore(samples, ivec3(tile, 1), imageLoad(identities, ivec3(tile * tile_side, layer)));
}

// A seed is a point in space, so that it follows the camera however late it comes.
void plant(int number) {
    vec4 seed = uintBitsToFloat(texelFetch(seeds, number));
    vec3 place = project(view.eye, seed.xyz);
    if (!(seed.w > 0 && place.z > 0)) return;
    for (int corner = 0; corner < 4; ++corner) {
        vec2 near = place.xy + 4 * vec2(corner & 1, corner >> 1) - 2;
        if (!all(greaterThanEqual(near, vec2(0))) || !all(lessThan(near, vec2(view.size)))) continue;
        atomicMax(ranks[first_level_word + tile_number(ivec2(near) / tile_side)], level_of(seed.w));
    }
}

vec3 sample_at(ivec2 tile) {
    return shown(unpack_candidate(imageLoad(samples, ivec3(clamp(tile, ivec2(0), tile_grid() - 1), 0))).radiance);
}

// Tiles of one level are scattered over its ranks, so that those left out are not whole rows.
uint rank_of(int number) {
    return ranks[first_level_word + number] * ranks_a_level + (uint(number) * 0x9e3779b9u >> 30);
}

void rank(ivec2 tile) {
    float risk = 0;
    for (int side = 0; side < 4; ++side) {
        ivec2 along = side < 2 ? ivec2(1, 0) : ivec2(0, 1);
        ivec2 from = tile + (side & 1) * along.yx;
        risk += side_risk(sample_at(from - along), sample_at(from), sample_at(from + along), sample_at(from + 2 * along));
    }
    int number = tile_number(tile);
    ranks[first_level_word + number] = max(ranks[first_level_word + number], level_of(risk));
    uint state = min(states[number], begins_round ? tile_held : tile_done);
    states[number] = state;
    if (state < tile_done) atomicAdd(ranks[rank_of(number)], 1);
}

void find_cut() {
    uint left = quota;
    int cut = risk_levels * ranks_a_level - 1;
    for (; cut > 0 && ranks[cut] < left; --cut) left -= ranks[cut];
    ranks[cut_word] = cut;
    ranks[places_word] = left;
}

void choose(int number) {
    if (states[number] == tile_done || rank_of(number) < ranks[cut_word]) return;
    if (rank_of(number) == ranks[cut_word] && atomicAdd(ranks[tickets_word], 1) >= ranks[places_word]) return;
    states[number] = tile_chosen;
}

void main() {
    ivec2 tile = ivec2(gl_GlobalInvocationID.xy);
    if (step_number == 1) {
        plant(8 * tile.x + tile.y);
    } else if (step_number == 3) {
        if (tile == ivec2(0)) find_cut();
    } else if (all(lessThan(tile, tile_grid()))) {
        if (step_number == 0) keep_sample(tile);
        if (step_number == 2) rank(tile);
        if (step_number == 4) choose(tile_number(tile));
    }
}
