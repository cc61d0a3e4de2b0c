// The tracer, for a compute shader. Define FIELDLOOM_WORLD_BINDING first, as the binding of a buffer of rgba32ui texels
// that holds PackedWorld::words; and FIELDLOOM_F64 as 1 if they are doubles. tracer/flights.cpp is the same for C++.
#include "prelude.glsl"
#include "layout.glsl"
#include "ending.glsl"
#include "curve.glsl"
#include "black_hole.glsl"

// PackedWorld::specialisation. With 0 the world's features are read at run time.
layout(constant_id = 0) const int known_features = 0;
layout(binding = FIELDLOOM_WORLD_BINDING) uniform usamplerBuffer packed_world;

#if FIELDLOOM_F64
Quad quad_at(int index) {
    uvec4 first = texelFetch(packed_world, 2 * index);
    uvec4 second = texelFetch(packed_world, 2 * index + 1);
    return Quad(packDouble2x32(first.xy), packDouble2x32(first.zw), packDouble2x32(second.xy),
                packDouble2x32(second.zw));
}
#else
Quad quad_at(int index) {
    return uintBitsToFloat(texelFetch(packed_world, index));
}
#endif

#define Places int
#define Row Quad

Places places_of(Real index, Mask wanted) {
    return int(index);
}

Row row_from(int first_quad, Places places, int ahead) {
    int index = places + ahead;
    Quad first = quad_at(first_quad + (index >> 2));
    Quad second = quad_at(first_quad + (index >> 2) + 1);
    bool skips_two = (index & 2) != 0;
    Quad even = skips_two ? Quad(first.zw, second.xy) : first;
    return (index & 1) == 0 ? even : Quad(even.yzw, skips_two ? second.z : second.x);
}

#include "table.glsl"

Header header = read_header();

bool has(int features) {
    return ((known_features != 0 ? known_features : header.features) & features) != 0;
}

#include "media.glsl"
#include "stepping.glsl"
#include "hits.glsl"
#include "passage.glsl"
#include "flight.glsl"

// lavapipe lets an invocation's loops take 65,535 turns in all, and cuts each later one short. This one takes two.
bool has_run_out_of_loops() {
    int turns = 0;
    for (int left = header.features; left != 0; left >>= 8) ++turns;
    return turns < 2;
}

Ending trace_ray(Vec3 origin, Vec3 direction, Mask is_bound) {
    Flight flight = launch(origin, direction, is_bound);
    while (is_flying(flight)) advance_by_step(flight, false);
    return ending_of(flight);
}
