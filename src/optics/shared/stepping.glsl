// One adaptive step of a ray, with no regard to what is in its way.

// A ray in flight. It holds only Reals, so that lanes can be moved in and out as a row of numbers.
struct Flight {
    Vec3 position;
    Vec3 velocity;
    Vec3 acceleration;  // In its law's own units.
    Real outcome;    // −1 while it flies.
    Real pace;       // The next step's length, over Gauge.stride.
    Real energy;     // Near a black hole.
    Real solid;      // The solid medium that it is in, or −1.
    Real fields;     // The set of eigenmodes that it is in.
    Real primitive;  // The one on which it ended, or −1.
    Real path_length;
    Real steps;
    Real throats;
    Real portals;
    Real boundaries;
    Real media;
};

// What one call of advance() did.
struct Leg {
    Curve curve;
    Real duration;  // Of the whole curve, in the ray's parameter: velocity is the tangent over this.
    Real end;       // The t at which it ended.
    Mask moved;     // Not if the step was rejected.
    Mask jumped;    // It ended in a portal or a throat, and the flight goes on elsewhere.
};

CONSTANT Scalar first_pace = 1;

FUNCTION Vec3 in_masses(Vec3 x) {
    return (x - xyz(header.metric)) * header.per_mass;
}

// A black hole's law is written in units of its mass, about its centre. All others are in the world's.
FUNCTION Vec3 in_own_units(Vec3 x) {
    return has(with_black_hole) ? in_masses(x) : x;
}

FUNCTION Real own_units_a_unit() {
    return has(with_black_hole) ? Real(header.per_mass) : Real(1);
}

// What a ray's acceleration depends on, besides its position and velocity.
struct Law {
    Real energy;
    Real solid;
    Real fields;
};

FUNCTION Law law_of(IN(Flight) flight) {
    Law law;
    law.energy = flight.energy;
    law.solid = flight.solid;
    law.fields = flight.fields;
    return law;
}

// Both `x` and the result are in the law's own units.
FUNCTION Vec3 acceleration_at(IN(Law) law, Vec3 x, Vec3 v) {
    if (has(with_kerr)) return kerr_acceleration(x, v, header.spin, law.energy);
    if (has(with_schwarzschild)) return schwarzschild_acceleration(x, v);
    return refraction_at(law.solid, law.fields, x).pull;
}

// Lengths that suit the place where a ray is.
struct Gauge {
    Real stride;   // Steps of equal error are about equal shares of this.
    Real brake;    // Towards a centre, a step of nominal length s is cut to s / (1 + brake s).
    Real longest;  // A longer step could pass something that none of its stages sees.
    Real per_scale;  // An error of position counts as its share of this scale, and one of direction as its angle.
};

// The factors were tuned for the fewest steps at a given accuracy. They affect only speed.
FUNCTION Gauge metric_gauge(Vec3 x, Vec3 heading) {
    Vec3 scaled = in_masses(x);
    Root r = root_of(dot(scaled, scaled));
    Real outward = dot(scaled, heading);
    Real inward = min(outward, Real(0));
    Gauge gauge;
    gauge.per_scale = header.per_mass * r.inverse;
    gauge.stride = header.metric.w * (r.value + 0.5 * (outward - inward));
    gauge.brake = -0.75 * gauge.per_scale * inward * r.inverse;
    gauge.longest = header.metric.w * (1.875 * r.value + 1.25 * outward);
    return gauge;
}

// A volume's spline has a kink at each face of a cell, which f64 feels. There steps go from face to face, and are so
// short that a pair of five stages does for them.
FUNCTION bool steps_by_cells() {
    return FIELDLOOM_F64 == 1 && has(with_volume);
}

// In the ray's parameter, along one axis that is counted in cells. A face that the ray has all but reached is passed.
FUNCTION Real time_to_face(Real place, Real rate, Real pull) {
    Real sense = select(rate < 0, Real(-1), Real(1));
    Real ahead = 1.01 - fract(sense * place + 0.01);
    return 2 * ahead / (abs(rate) + rough_root(max(rate * rate + 2 * sense * pull * ahead, Real(tiny))));
}

FUNCTION Real way_to_face(int medium, IN(Flight) flight, Vec3 offset) {
    Vec3 cells_a_unit = xyz(medium_quad(medium, medium_law));
    Vec3 place = in_cells_of(medium, offset);
    Vec3 rate = flight.velocity * cells_a_unit;
    Vec3 pull = flight.acceleration * cells_a_unit;
    Vec3 times = Vec3(time_to_face(place.x, rate.x, pull.x), time_to_face(place.y, rate.y, pull.y),
                      time_to_face(place.z, rate.z, pull.z));
    // A little further, so that a ray crosses the volume's own boundary and does not stop on it.
    return 1.001 * smallest(times) * rough_root(dot(flight.velocity, flight.velocity));
}

FUNCTION Gauge medium_gauge(IN(Flight) flight, Vec3 heading) {
    Real scale = header.escape_radius;
    Real longest = scale;
    for (Mask left = flight.solid >= 0; has(with_solid) && any_lane(left);) {
        int medium = first_of(left, flight.solid);
        Mask is_in = flight.solid == Real(medium);
        Quad place = medium_quad(medium, medium_place);
        Real own = medium_quad(medium, medium_scale).x;
        Real limit = own;
        if (is_kind(place, with_power_law)) {
            Scalar core = medium_quad(medium, medium_law).w;
            Real r = length(flight.position - xyz(place));
            if (core > 0) own = max(r, Real(core));
            limit = 0.5 * max(r, own * 0.25);
        } else if (is_kind(place, with_volume) && steps_by_cells()) {
            limit = min(own, way_to_face(medium, flight, flight.position - xyz(place)));
        } else if (is_kind(place, with_volume)) {
            limit = own / max(Real(1), 0.5 * own * largest(abs(heading) * xyz(medium_quad(medium, medium_law))));
        }
        scale = select(is_in, own, scale);
        longest = select(is_in, limit, longest);
        left = left && !is_in;
    }
    for (int medium = header.solids; has(with_eigenmode) && medium < header.media; ++medium) {
        Mask is_in = has_bit(flight.fields, Real(medium - header.solids));
        Real own = medium_quad(medium, medium_scale).x;
        Real r = length(flight.position - xyz(medium_quad(medium, medium_place)));
        scale = select(is_in, min(scale, own), scale);
        longest = select(is_in, min(longest, 0.5 * r + 0.125 * own), longest);
    }
    Gauge gauge;
    gauge.stride = 0.5 * scale;
    gauge.brake = 0;
    gauge.longest = longest;
    gauge.per_scale = reciprocal(scale);
    return gauge;
}

struct Step {
    Leg leg;
    Vec3 bend;  // From the end of a straight step to the end of this one.
    Vec3 velocity;
    Vec3 acceleration;
    Real pace;
    Mask is_near;  // It may meet a surface. If no lane's does, the curve can be left straight.
};

FUNCTION Step straight_step(IN(Flight) flight, Real duration) {
    Step taken;
    taken.leg.curve.c[0] = flight.position;
    taken.leg.curve.c[1] = flight.velocity * duration;
    UNROLLED for (int k = 2; k <= curve_degree; ++k) taken.leg.curve.c[k] = Vec3(0);
    taken.leg.duration = duration;
    taken.leg.end = 1;
    taken.leg.moved = Mask(true);
    taken.leg.jumped = Mask(false);
    taken.bend = Vec3(0);
    taken.velocity = flight.velocity;
    taken.acceleration = flight.acceleration;
    taken.pace = flight.pace;
    taken.is_near = Mask(true);
    return taken;
}

// The explicit midpoint rule.
FUNCTION void bend_by_midpoint(INOUT(Step) taken, IN(Flight) flight) {
    Real h = taken.leg.duration * own_units_a_unit();
    Vec3 start = in_own_units(flight.position);
    Vec3 half_way = flight.velocity + flight.acceleration * (0.5 * h);
    taken.bend = flight.acceleration * (0.5 * h * taken.leg.duration);
    taken.leg.curve.c[2] = taken.bend;
    taken.velocity += acceleration_at(law_of(flight), start + flight.velocity * (0.5 * h), half_way) * h;
    taken.acceleration = acceleration_at(law_of(flight), start + half_way * h, taken.velocity);
}

CONSTANT int stage_count = FIELDLOOM_F64 == 1 ? 16 : 7;
CONSTANT int last_stage = FIELDLOOM_F64 == 1 ? 12 : 6;  // The end of the step, and the first stage of the next.

// A Runge-Kutta step in the making, in its law's own units.
struct Pair {
    Law law;
    Vec3 start;
    Vec3 velocity;
    Real h;
    Real drift_weight;  // These two turn sums of stages into relative errors.
    Real gain_weight;
    Vec3 k[stage_count];
    Vec3 drift;  // Times h², how far the step's end is from that of a straight one.
    Vec3 gain;   // Times h, the change of velocity.
};

FUNCTION Vec3 place_at(IN(Pair) pair, Scalar time, Vec3 drift) {
    return pair.start + pair.velocity * (pair.h * time) + drift * (pair.h * pair.h);
}

FUNCTION Vec3 stage_at(IN(Pair) pair, Scalar time, Vec3 drift, Vec3 gain) {
    return acceleration_at(pair.law, place_at(pair, time, drift), pair.velocity + gain * pair.h);
}

FUNCTION Real squared_size(IN(Pair) pair, Vec3 drift, Vec3 gain) {
    Vec3 of_position = drift * pair.drift_weight;
    Vec3 of_velocity = gain * pair.gain_weight;
    return dot(of_position, of_position) + dot(of_velocity, of_velocity);
}

#include "tableau.glsl"

// The factor for the next step, from the square of this one's error over the tolerance.
FUNCTION Real growth_after(Real excess) {
    Real eighth_root = rough_root(rough_root(rough_root(excess + 1e-12)));
    if (FIELDLOOM_F64 == 1 && !steps_by_cells()) {
        return clamp(0.8 * reciprocal(rough_root(eighth_root)), Real(0.2), Real(3));
    }
    // This is within a few percent of the tenth root wherever the bounds leave it alone.
    return clamp(0.8 * rough_root(rough_root(rough_root(eighth_root))) / eighth_root, Real(0.2), Real(4));
}

// Whether a path that stays within `sag` of its chord can reach the escape sphere, or the box round all else.
FUNCTION Mask may_meet_surface(Vec3 start, Vec3 chord, Vec3 sag) {
    Vec3 end = start + chord;
    Real blur = 16 * rounding * header.escape_radius;
    Real room = header.escape_radius - (sag.x + sag.y + sag.z + blur);
    Mask may_escape = room < 0 || dot(start, start) >= room * room || dot(end, end) >= room * room;
    Vec3 apart = abs(start + chord * 0.5 - xyz(quad_at(header_middle)));
    Vec3 reach = abs(chord) * 0.5 + sag + xyz(quad_at(header_reach)) + Vec3(8 * blur_of(start));
    return may_escape || (apart.x <= reach.x && apart.y <= reach.y && apart.z <= reach.z);
}

// Gives the squared error.
FUNCTION Real solve(INOUT(Pair) pair) {
#if FIELDLOOM_F64
    if (steps_by_cells()) return take_short_stages(pair);
#endif
    take_stages(pair);
    return squared_error(pair);
}

// The pair has its law. Gives the square of the error over the tolerance.
FUNCTION Real bend_by_pair(INOUT(Step) taken, INOUT(Pair) pair, IN(Flight) flight, Real per_speed, Real per_scale) {
    pair.start = in_own_units(flight.position);
    pair.velocity = flight.velocity;
    pair.h = taken.leg.duration * own_units_a_unit();
    Real area = pair.h * taken.leg.duration;
    pair.drift_weight = area * per_scale;
    pair.gain_weight = pair.h * per_speed;
    pair.k[0] = flight.acceleration;
    Real error = solve(pair);
    taken.bend = pair.drift * area;
    taken.velocity += pair.gain * pair.h;
    taken.acceleration = pair.k[last_stage];
    // Hermite's quintic stays within 0.2 of the first two terms and 0.02 of the others.
    Vec3 sag = (abs(pair.drift) + abs(pair.gain - pair.drift) + (abs(pair.k[0]) + abs(taken.acceleration)) * 0.25);
    taken.is_near = may_meet_surface(flight.position, taken.leg.curve.c[1] + taken.bend, sag * (0.25 * area));
    // Errors add up along a rod or round a lens, while a ray passes a black hole once.
    return error * (header.per_tolerance * header.per_tolerance * (has(with_metric) ? 1.0 : 16.0));
}

FUNCTION void bend_curve(INOUT(Step) taken, INOUT(Pair) pair) {
    Real area = pair.h * taken.leg.duration;
#if FIELDLOOM_F64
    if (steps_by_cells()) fill_short_curve(taken.leg.curve, pair);
#endif
    if (!steps_by_cells()) fill_curve(taken.leg.curve, pair);
    taken.leg.curve.c[2] = pair.k[0] * (0.5 * area);
    taken.leg.curve.c[curve_degree] = taken.bend - taken.leg.curve.c[2];
    UNROLLED for (int k = 3; k < curve_degree; ++k) {
        taken.leg.curve.c[k] *= area;
        taken.leg.curve.c[curve_degree] -= taken.leg.curve.c[k];
    }
}

// Outside all media one straight step goes past the escape sphere.
FUNCTION Step take_step(IN(Flight) flight, Mask flying, bool needs_curve) {
    Real per_speed = root_of(dot(flight.velocity, flight.velocity)).inverse;
    Vec3 heading = flight.velocity * per_speed;
    Gauge gauge = has(with_metric) ? metric_gauge(flight.position, heading) : medium_gauge(flight, heading);
    Real nominal = flight.pace * gauge.stride;
    Real way = min(nominal * reciprocal(1 + gauge.brake * nominal), gauge.longest);
    if (has(with_fixed_step)) way = header.fixed_step;
    Mask is_curved = Mask(true);
    if (!has(with_metric)) {
        is_curved = flight.solid >= 0 || flight.fields > 0;
        way = select(is_curved, way, length(flight.position) + 1.125 * header.escape_radius);
    }
    Step taken = straight_step(flight, way * per_speed);
    if (!has(with_metric | with_solid | with_eigenmode) || !any_lane(flying && is_curved)) return taken;
    if (has(with_fixed_step)) {
        bend_by_midpoint(taken, flight);
        return taken;
    }
    Pair pair;
    pair.law = law_of(flight);
    // Each cell or solid that a lane is in costs time, also if its ray has ended.
    if (has(with_solid)) pair.law.solid = select(flying, flight.solid, Real(-1));
    Real excess = bend_by_pair(taken, pair, flight, per_speed, gauge.per_scale);
    Mask is_finite = excess < 1e30;
    // A step that is hardly more than rounding is taken as it is, so that no kink in a medium can stop a ray.
    Real shortest = 4 * blur_of(flight.position);
    taken.leg.moved = excess <= 1 || (is_finite && way <= 2 * shortest);
    taken.is_near = taken.is_near || !is_curved;
    Real growth = growth_after(select(is_finite, excess, Real(1e30)));
    Real next_way = max(way * growth, shortest);
    // A step that a face has cut short says nothing against a longer one.
    if (steps_by_cells()) next_way = select(growth > 1, max(next_way, nominal), next_way);
    Real slack = max(1 - gauge.brake * way, Real(0.05));
    taken.pace = select(is_curved, next_way * reciprocal(slack * gauge.stride), flight.pace);
    if (needs_curve || any_lane(flying && taken.leg.moved && taken.is_near)) bend_curve(taken, pair);
    return taken;
}
