// Adds one sample to each pixel of a list. It matches gpu_painter.cpp.

#define FIELDLOOM_WORLD_BINDING 0
#define FIELDLOOM_LOOK_BINDING 1
#include "seeing.glsl"

layout(local_size_x = 256) in;
layout(binding = 2) uniform LensBlock { Lens lens_block; };
layout(binding = 3) uniform usamplerBuffer pixels;
layout(binding = 4) buffer Sums { vec4 sums[]; };  // Radiance, and how many samples ran out of steps.

struct Details {
    vec3 normal;
    float depth;
    float redshift;
    uint object;
    uint steps;
    uint pixel_class;
};
layout(binding = 5) writeonly buffer AllDetails { Details details[]; };

layout(push_constant) uniform Sample {
    uvec2 size;
    vec2 jitter;
    uint count;
    bool is_first;
    bool notes_details;
    float first_throats;
} given;

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= given.count) return;
    uint pixel = texelFetch(pixels, int(index)).x;
    vec2 place = vec2(pixel % given.size.x, pixel / given.size.x) - vec2(given.size - 1) / 2;
    Scalar side = 1 / Scalar(given.size.y);
    Sight sight = see(lens_block, (Real(place.x) + given.jitter.x) * side, (Real(place.y) + given.jitter.y) * side,
                      given.jitter, given.first_throats, 0, true);
    vec4 sum = vec4(sight.radiance, sight.ending.outcome == outcome_exhausted ? 1 : 0);
    if (!given.is_first) sum += sums[index];
    sums[index] = sum;
    if (!given.notes_details) return;
    float infinity = uintBitsToFloat(0x7f800000u);
    details[index] = Details(vec3(sight.shade.normal),
                             sight.ending.outcome == outcome_hit ? float(sight.ending.path_length) : infinity,
                             float(1 / sight.shade.shift - 1), uint(sight.ending.object + 1), uint(sight.ending.steps),
                             uint(sight.shade.pixel_class));
}
