#version 460
#extension GL_GOOGLE_include_directive : require
// Completes a layer of which only the chosen tiles were traced: it holds those, shows what earlier frames held, and
// guesses the rest from the coarse pass.

#include "../shaders/view.glsl"
#include "../shaders/candidate.glsl"
#include "../../optics/look/shaders/tone_curve.glsl"
#include "../../optics/schedule/contrast.glsl"
#include "tiles.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 1, rgba32ui) uniform uimage2DArray candidates;
layout(binding = 2, rg32ui) uniform uimage2DArray identities;
layout(binding = 3, rgba32ui) readonly uniform uimage2DArray samples;
layout(binding = 4) uniform usamplerBuffer states;
layout(binding = 5) uniform usamplerBuffer ranks;
layout(binding = 6, rgba32ui) uniform uimage2D held;
layout(binding = 7, r32ui) uniform uimage2D held_fields;
layout(binding = 8, rgba32ui) readonly uniform uimage2D previous_ends;
layout(binding = 9, rgba32ui) writeonly uniform uimage2D ends;
layout(push_constant) uniform Fill {
    int layer;
    bool is_new;
    bool shows_risk;
};

// Close to the tone map, and easy to undo. Guesses are bilinear in this, so that a bright sample does not flood its tiles.
vec3 signal_of(vec3 light) {
    return sqrt(light / (1 + light));
}

vec3 light_of(vec3 signal) {
    return signal * signal / max(1 - signal * signal, 1e-4);
}

uvec4 with_signal(uvec4 words, vec3 signal) {
    Candidate candidate = unpack_candidate(words);
    candidate.radiance = light_of(signal);
    return pack_candidate(candidate);
}

uvec4 sample_at(ivec2 tile, int part) {
    return imageLoad(samples, ivec3(min(tile, tile_grid() - 1), part));
}

vec3 signal_at(ivec2 tile) {
    return signal_of(unpack_candidate(sample_at(tile, 0)).radiance);
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, view.padded_size))) return;
    ivec2 tile = pixel / tile_side;
    ivec3 at = ivec3(pixel, layer);
    uint state = texelFetch(states, tile_number(tile)).x;
    uvec4 words;
    if (state == tile_chosen) {
        words = imageLoad(candidates, at);
        imageStore(held, pixel, words);
        imageStore(held_fields, pixel, imageLoad(identities, at));
    } else if (state == tile_guessed) {
        vec2 part = vec2(pixel - tile * tile_side) / tile_side;
        ivec2 nearest = tile + ivec2(step(0.5, part));
        words = with_signal(sample_at(nearest, 0), mix(mix(signal_at(tile), signal_at(tile + ivec2(1, 0)), part.x),
                                                       mix(signal_at(tile + ivec2(0, 1)), signal_at(tile + 1), part.x), part.y));
        imageStore(identities, at, sample_at(nearest, 1) * uvec4(1, is_new, 0, 0));
        imageStore(ends, pixel, uvec4(0));  // With no slope among them, so that no search stops here.
    } else {
        words = imageLoad(held, pixel);
        imageStore(identities, at, uvec4(imageLoad(held_fields, pixel).x, 0, 0, 0));
        imageStore(ends, pixel, imageLoad(previous_ends, pixel));
    }
    if (shows_risk) {
        int level = int(texelFetch(ranks, first_level_word + tile_number(tile)).x);
        words = with_signal(words, 0.85 * with_risk(signal_of(unpack_candidate(words).radiance), level));
    }
    imageStore(candidates, at, words);
}
