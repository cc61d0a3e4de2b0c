#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
// Sphere-traces the bodies that share a client's shader (Hart 1996). It is compiled at run time, with that shader.
// A ray asks only those bodies whose boxes it passes through; they are the set bits of a `Near`.

#include "view.glsl"
#include "candidate.glsl"
#include "distance.glsl"
#include <client>

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 1, rgba32ui) writeonly uniform uimage2DArray candidates;
layout(binding = 2, rg32ui) writeonly uniform uimage2DArray identities;

const int most_trace_steps = 80;
const int most_shadow_steps = 16;
const float widest_penumbra = 0.45;

struct Near {
    uvec2 bodies;
    float from;
    float to;
};

uvec2 bit_of_body(int index) {
    return index < 32 ? uvec2(1u << index, 0) : uvec2(0, 1u << (index & 31));
}

int take_body(inout uvec2 bodies) {
    int index = bodies.x != 0 ? findLSB(bodies.x) : 32 + findLSB(bodies.y);
    bodies &= ~bit_of_body(index);
    return index;
}

// Mesa 22's lavapipe aborts on a broadcast of floats, and sees through a plain cast, but not this one.
vec3 first_lanes(vec3 value) {
    return uintBitsToFloat(subgroupBroadcastFirst(floatBitsToUint(value) | uint(body_count >> 31)));
}

// Those whose bounding spheres are near any ray of the subgroup. The rays are much alike, so they share out the bodies
// and ask about one cone that holds them all.
uvec2 bodies_around(vec3 origin, vec3 direction, float reach, float margin) {
    vec3 apex = first_lanes(origin);
    vec3 axis = first_lanes(direction);
    vec3 cone = vec3(distance(origin, apex) + margin, distance(direction, axis), reach);
    cone = uintBitsToFloat(subgroupMax(floatBitsToUint(cone)));  // One instruction, for what is not negative.
    uvec4 lanes = subgroupBallot(true);
    int stride = int(subgroupBallotBitCount(lanes));
    uvec2 bodies = uvec2(0);
    for (int index = int(subgroupBallotExclusiveBitCount(lanes)); index < body_count; index += stride) {
        vec4 sphere = body_row(index, 0);
        vec3 offset = sphere.xyz - apex;
        float radius = sphere.w + cone.x;
        radius += cone.y * min(length(offset) + radius, cone.z);
        if (distance(offset, axis * clamp(dot(offset, axis), 0, cone.z)) < radius) bodies |= bit_of_body(index);
    }
    return subgroupOr(bodies);
}

Near bodies_along(vec3 origin, vec3 direction, float reach, float margin) {
    uvec2 in_sphere = bodies_around(origin, direction, reach, margin);
    Near near = Near(uvec2(0), reach, 0);
    while (in_sphere != uvec2(0)) {
        int index = take_body(in_sphere);
        Body body = body_at(index);
        vec3 per_unit = 1 / (turn_into(body, direction) + 1e-12);
        vec3 middle = turn_into(body, body.center - origin) * per_unit;
        vec3 half_way = (body.half_size + body.blend + margin) * abs(per_unit);
        vec3 enter = middle - half_way;
        vec3 leave = middle + half_way;
        float from = max(max(enter.x, enter.y), max(enter.z, 0));
        float to = min(min(leave.x, leave.y), min(leave.z, reach));
        if (from <= to) near = Near(near.bodies | bit_of_body(index), min(near.from, from), max(near.to, to));
    }
    return near;
}

struct Union {
    float gap;
    int nearest;
    vec3 color;
    vec4 more_values;
};

// A body whose box is farther off than `exact_within` is taken for its box.
Union union_of(uvec2 bodies, vec3 position, float exact_within) {
    Union all_bodies = Union(far_away, 0, vec3(0), vec4(0));
    float blend = 0;
    while (bodies != uvec2(0)) {
        int index = take_body(bodies);
        Body body = body_at(index);
        vec3 local = turn_into(body, position - body.center);
        vec3 outside = abs(local) - body.half_size;
        float gap = max(max(outside.x, outside.y), outside.z);
        if (gap < exact_within + body.blend) gap = max(gap, body_distance(body, local));
        float reach = min(blend, body.blend);
        float share = clamp(0.5 + 0.5 * (all_bodies.gap - gap) / (reach + 1e-6), 0, 1);
        blend = mix(blend, body.blend, share);
        all_bodies = Union(smooth_min(all_bodies.gap, gap, reach), share > 0.5 ? index : all_bodies.nearest,
                           mix(all_bodies.color, body.color, share), mix(all_bodies.more_values, body.more_values, share));
    }
    return all_bodies;
}

float soft_shadow(vec3 position, vec3 direction, float spread) {
    Near near = bodies_along(position, direction, far_away, 0.75 * widest_penumbra);
    float light = 1;
    float way = max(near.from, 0.03);
    for (int taken = 0; taken < most_shadow_steps && way < near.to && light > -0.6; ++taken) {
        float penumbra = min(spread * way, widest_penumbra);
        float gap = union_of(near.bodies, position + way * direction, penumbra + 0.1).gap;
        light = min(light, gap / penumbra);
        way += max(gap, 0.5 * penumbra + 0.03);
    }
    return smoothstep(-0.6, 1, light);
}

float ambient_visibility(vec3 position, vec3 normal, float reach) {
    float way = reach / 2;
    vec3 probe = position + way * normal;
    return 0.2 + 0.8 * smoothstep(-0.6, 1, union_of(bodies_around(probe, normal, 0, way), probe, way).gap / way);
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, view.padded_size))) return;
    vec2 on_screen = vec2(pixel) + 0.5;
    vec3 origin = view.eye.position;
    vec3 direction = normalize(ray_through(on_screen));
    float pixel_angle = 0.5 / view.eye.focal_px;

    float behind = backdrop(origin, direction);
    behind = behind > 0 && behind < far_away ? behind : far_away;
    Near near = bodies_along(origin, direction, behind, 0);
    float way = max(near.from, 0.01);
    Union found = Union(far_away, 0, vec3(0), vec4(0));
    // After a hit, four more turns find the normal from the corners of a tetrahedron. In one loop, the client's function
    // is compiled once, and rays that have hit keep step with those that still travel.
    vec3 gradient = vec3(0, 1e-12, 0);
    for (int taken = 0, corner = -1; way < near.to && corner < 4; ++taken) {
        float footprint = way * pixel_angle;
        vec3 offset = corner < 0 ? vec3(0) : 2 * vec3((ivec3(9, 12, 10) >> corner) & 1) - 1;
        Union probed = union_of(near.bodies, origin + way * direction + max(footprint, 5e-4) * offset, 0.15 + footprint);
        gradient += offset * probed.gap;
        if (corner < 0) found = probed;
        if (corner >= 0 || found.gap < footprint || taken == most_trace_steps) {
            ++corner;
        } else {
            // A ray that creeps along a surface is hurried on, so that it does not run out of steps in the open.
            way += max(found.gap, footprint * (0.15 * taken));
        }
    }
    bool is_body = way < near.to;
    way = is_body ? way : behind;

    Surface surface;
    surface.position = origin + way * direction;
    surface.normal = normalize(gradient);
    surface.to_eye = -direction;
    surface.is_body = is_body;
    surface.body = body_at(found.nearest);
    surface.body.color = found.color;
    surface.body.more_values = found.more_values;
    surface.local = turn_into(surface.body, surface.position - surface.body.center);
    Medium between = medium(origin, direction, way);
    vec3 radiance = between.radiance;
    if (way < far_away) radiance += between.transmittance * material(surface);
    radiance = mix(max(radiance, 0), vec3(0), isnan(radiance));

    vec3 was_at = surface.position + (is_body ? body_row(found.nearest, 6).xyz : vec3(0));
    uvec2 halves = uvec2(body_row(found.nearest, 7).xy);
    Identity identity = Identity(is_body ? halves.x << 16 | halves.y : world.backdrop_field,
                                 project(view.previous_eye, was_at).xy - on_screen);
    float passing = way < far_away ? 0 : clamp(dot(between.transmittance, vec3(1)) / 3, 0, 1);
    imageStore(candidates, ivec3(pixel, world.layer), pack_candidate(Candidate(way, surface.normal, 1, radiance, passing)));
    imageStore(identities, ivec3(pixel, world.layer), uvec4(pack_identity(identity), 0, 0));
}
