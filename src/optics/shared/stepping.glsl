// One adaptive step of a ray, with no regard to what is in its way.

// A ray in flight. It holds only Reals, so that lanes can be moved in and out as a row of numbers.
struct Flight {
    Vec3 position;
    Vec3 velocity;
    Vec3 acceleration;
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

FUNCTION Vec3 acceleration_at(IN(Flight) flight, Vec3 x, Vec3 v) {
    if (has(with_kerr)) return kerr_acceleration(in_masses(x), v, header.spin, flight.energy) * header.per_mass;
    if (has(with_schwarzschild)) return schwarzschild_acceleration(in_masses(x), v) * header.per_mass;
    return refraction_at(flight.solid, flight.fields, x).pull;
}

// Lengths that suit the place where a ray is.
struct Gauge {
    Real stride;   // Steps of equal error are about equal shares of this.
    Real brake;    // Towards a centre, a step of nominal length s is cut to s / (1 + brake s).
    Real longest;  // A longer step could pass something that none of its stages sees.
    Real scale;    // An error of position counts as its share of this, and one of direction as its angle.
};

// The factors were tuned for the fewest steps at a given accuracy. They affect only speed.
FUNCTION Gauge metric_gauge(Vec3 x, Vec3 heading) {
    Vec3 scaled = in_masses(x);
    Real r = length(scaled);
    Real outward = dot(scaled, heading);
    Real inward = min(outward, Real(0));
    Gauge gauge;
    gauge.scale = header.metric.w * r;
    gauge.stride = header.metric.w * (r + 0.5 * (outward - inward));
    gauge.brake = -0.75 * header.per_mass * inward / (r * r);
    gauge.longest = header.metric.w * (0.625 * r + 1.25 * (r + outward));
    return gauge;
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
    gauge.scale = scale;
    return gauge;
}

struct Step {
    Leg leg;
    Vec3 bend;  // From the end of a straight step to the end of this one.
    Vec3 velocity;
    Vec3 acceleration;
    Real pace;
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
    return taken;
}

// The explicit midpoint rule.
FUNCTION void bend_by_midpoint(INOUT(Step) taken, IN(Flight) flight) {
    Real h = taken.leg.duration;
    Vec3 half_way = flight.velocity + flight.acceleration * (0.5 * h);
    taken.bend = flight.acceleration * (0.5 * h * h);
    taken.leg.curve.c[2] = taken.bend;
    taken.velocity += acceleration_at(flight, flight.position + flight.velocity * (0.5 * h), half_way) * h;
    taken.acceleration = acceleration_at(flight, flight.position + half_way * h, taken.velocity);
}

#define ADD_STAGES(sum, weights, first, count) \
    UNROLLED for (int j = 0; j < (count); ++j) { \
        if (weights[(first) + j] != 0) sum += stages[j] * weights[(first) + j]; \
    }

// Gives the square of the relative error.
FUNCTION Real bend_by_pair(INOUT(Step) taken, IN(Flight) flight, Real per_speed, Real per_scale) {
    Real h = taken.leg.duration;
    Vec3 stages[stage_count];  // Accelerations, times h.
    stages[0] = flight.acceleration * h;
    UNROLLED for (int stage = 1; stage < stage_count; ++stage) {
        Vec3 drift = Vec3(-0.0);
        Vec3 gain = Vec3(-0.0);
        ADD_STAGES(drift, position_weights, stage * (stage - 1) / 2, stage)
        ADD_STAGES(gain, velocity_weights, stage * (stage - 1) / 2, stage)
        Vec3 x = flight.position + (flight.velocity * stage_times[stage] + drift) * h;
        Vec3 acceleration = acceleration_at(flight, x, flight.velocity + gain);
        stages[stage] = acceleration * h;
        if (stage == last_stage) {
            taken.bend = drift * h;
            taken.velocity = flight.velocity + gain;
            taken.acceleration = acceleration;
        }
    }

    taken.leg.curve.c[2] = stages[0] * (0.5 * h);
    taken.leg.curve.c[curve_degree] = taken.bend - taken.leg.curve.c[2];
    UNROLLED for (int k = 3; k < curve_degree; ++k) {
        Vec3 sum = Vec3(-0.0);
        ADD_STAGES(sum, curve_weights, (k - 3) * stage_count, stage_count)
        taken.leg.curve.c[k] = sum * h;
        taken.leg.curve.c[curve_degree] -= taken.leg.curve.c[k];
    }

    Real errors[1 + FIELDLOOM_F64];
    UNROLLED for (int estimate = 0; estimate <= FIELDLOOM_F64; ++estimate) {
        Vec3 of_velocity = Vec3(-0.0);
        Vec3 of_position = Vec3(-0.0);
        ADD_STAGES(of_velocity, error_weights, 2 * estimate * stage_count, stage_count)
        ADD_STAGES(of_position, error_weights, (2 * estimate + 1) * stage_count, stage_count)
        errors[estimate] = dot(of_velocity, of_velocity) * (per_speed * per_speed) +
                           dot(of_position, of_position) * (h * per_scale * h * per_scale);
    }
#if FIELDLOOM_F64
    // Hairer's blend of the two vanishes where the fifth-order one happens to, so the third-order one sets a floor.
    return errors[0] * errors[0] / (errors[0] + 0.01 * errors[1] + tiny) + 0.004 * errors[1] * errors[1];
#else
    return errors[0];
#endif
}

// The factor for the next step, from the square of this one's error over the tolerance.
FUNCTION Real growth_after(Real excess) {
    Real eighth_root = inversesqrt(sqrt(sqrt(excess + 1e-12)));
#if FIELDLOOM_F64
    return clamp(0.8 * sqrt(eighth_root), Real(0.2), Real(3));
#else
    // This is within a few percent of the tenth root wherever the bounds leave it alone.
    return clamp(0.8 * eighth_root * inversesqrt(sqrt(sqrt(eighth_root))), Real(0.2), Real(4));
#endif
}

// Outside all media one straight step goes past the escape sphere.
FUNCTION Step take_step(IN(Flight) flight, Mask flying) {
    Real per_speed = inversesqrt(dot(flight.velocity, flight.velocity));
    Vec3 heading = flight.velocity * per_speed;
    Gauge gauge = has(with_metric) ? metric_gauge(flight.position, heading) : medium_gauge(flight, heading);
    Real nominal = flight.pace * gauge.stride;
    Real way = has(with_fixed_step) ? Real(header.fixed_step) : min(nominal / (1 + gauge.brake * nominal), gauge.longest);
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
    // Errors add up along a rod or round a lens, while a ray passes a black hole once.
    Real allowed = header.tolerance * (has(with_metric) ? 1.0 : 0.25);
    Real excess = bend_by_pair(taken, flight, per_speed, 1 / gauge.scale) / (allowed * allowed);
    Mask is_finite = excess < 1e30;
    // A step that is hardly more than rounding is taken as it is, so that no kink in a medium can stop a ray.
    Real shortest = 4 * blur_of(flight.position);
    taken.leg.moved = excess <= 1 || (is_finite && way <= 2 * shortest);
    Real growth = growth_after(select(is_finite, excess, Real(1e30)));
    Real unbraked = way / max(1 - gauge.brake * way, Real(0.05));
    taken.pace = select(is_curved, max(unbraked * growth, shortest) / gauge.stride, flight.pace);
    return taken;
}
