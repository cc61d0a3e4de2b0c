// Adds one sample to each pixel of a list, or of a band of whole rows. It matches gpu_painter.cpp.

#define FIELDLOOM_WORLD_BINDING 0
#define FIELDLOOM_LOOK_BINDING 1
#include "seeing.glsl"

// The CPU paints again each pixel that has an unfinished sample, so any doubt counts as one.
layout(constant_id = 9) const bool hands_over = false;

layout(local_size_x = 256) in;
layout(binding = 2) uniform LensBlock { Lens lens_block; };
layout(binding = 3) uniform usamplerBuffer pixels;
// Radiance, and how many samples ran out of steps: of those so far, and in the host's memory of all.
layout(binding = 4) buffer Sums { vec4 sums[]; };
layout(binding = 5) writeonly buffer Totals { vec4 totals[]; };

struct Details {
    vec3 normal;
    float depth;
    float redshift;
    uint object;
    uint steps;
    uint pixel_class;
};
layout(binding = 6) writeonly buffer AllDetails { Details details[]; };

layout(push_constant) uniform Sample {
    uvec2 size;
    vec2 jitter;
    uint count;  // Of pixels.
    int top;     // The band's first row, or −1 for a list.
    bool is_first;
    bool is_last;
    bool notes_details;
    float first_throats;
} given;

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (given.top >= 0) {
        // Blocks of 8 by 4, whose rays stay together.
        uint blocks_a_row = (given.size.x + 7) / 8;
        uvec2 at = uvec2(index / 32 % blocks_a_row * 8 + index % 8, index / 32 / blocks_a_row * 4 + index / 8 % 4);
        if (at.x >= given.size.x) return;
        index = at.y * given.size.x + at.x;
    }
    if (index >= given.count) return;
    uint pixel = given.top >= 0 ? given.top * given.size.x + index : texelFetch(pixels, int(index)).x;
    vec2 place = vec2(pixel % given.size.x, pixel / given.size.x) - vec2(given.size - 1) / 2;
    Scalar side = 1 / Scalar(given.size.y);
    Sight sight = see(lens_block, (Real(place.x) + given.jitter.x) * side, (Real(place.y) + given.jitter.y) * side,
                      given.jitter, given.first_throats, 0, true);
    bool is_in_doubt = hands_over && (sight.is_shadow_unfinished || has_run_out_of_loops());
    vec4 sum = vec4(sight.radiance, sight.ending.outcome == outcome_exhausted || is_in_doubt ? 1 : 0);
    if (!given.is_first) sum += sums[index];
    if (given.is_last) {
        totals[index] = sum;
    } else {
        sums[index] = sum;
    }
    if (!given.notes_details) return;
    float infinity = uintBitsToFloat(0x7f800000u);
    details[index] = Details(vec3(sight.shade.normal),
                             sight.ending.outcome == outcome_hit ? float(sight.ending.path_length) : infinity,
                             float(1 / sight.shade.shift - 1), uint(sight.ending.object + 1), uint(sight.ending.steps),
                             uint(sight.shade.pixel_class));
}
