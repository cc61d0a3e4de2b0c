// What `rays` adds up along a ray, and pictures do without.

// It holds only Reals, like Flight.
struct Measures {
    Vec3 target;
    Real has_target;  // If 0, the nearest centre of a medium serves.
    Real path_length;
    Real travel_time;
    Real bending;
    Real closest_approach;
    Vec3 closest_point;
};

// Half of the six-point Gauss-Legendre rule on the range from −1/2 to 1/2.
CONSTANT Scalar gauss_offsets[3] = {EXACT(0.11930959304159845), EXACT(0.33060469323313224), EXACT(0.466234757101576)};
CONSTANT Scalar gauss_weights[3] = {EXACT(0.23395696728634552), EXACT(0.1803807865240693), EXACT(0.08566224618958517)};

FUNCTION void note_approach(INOUT(Measures) measures, Vec3 point, Vec3 target, Mask wanted) {
    Real distance = length(point - target);
    Mask is_closer = wanted && distance < measures.closest_approach;
    measures.closest_approach = select(is_closer, distance, measures.closest_approach);
    measures.closest_point = select(is_closer, point, measures.closest_point);
}

// Newton's method, from the nearest point of the chord.
FUNCTION Vec3 nearest_point(IN(Leg) leg, Vec3 chord, Vec3 target) {
    Real t =
        leg.end * clamp(dot(target - leg.curve.c[0], chord) / max(dot(chord, chord), Real(tiny)), Real(0), Real(1));
    for (int move = 0; move < 3 + FIELDLOOM_F64; ++move) {
        Vec3 away = point_at(leg.curve, t) - target;
        Vec3 tangent = tangent_at(leg.curve, t);
        Real speed_squared = dot(tangent, tangent);
        Real rise = max(speed_squared + dot(away, second_derivative_at(leg.curve, t)), 0.001 * speed_squared);
        t = clamp(t - dot(away, tangent) / rise, Real(0), leg.end);
    }
    return point_at(leg.curve, t);
}

FUNCTION Vec3 target_of(IN(Measures) measures, int medium) {
    Quad center = header.media > 0 ? medium_quad(medium, medium_place) : header.metric;
    return select(measures.has_target > 0, measures.target, xyz(center));
}

FUNCTION Measures start_measures(IN(Flight) flight, Vec3 direction, Vec3 target, Real has_target) {
    Measures measures;
    measures.target = target;
    measures.has_target = has_target;
    measures.path_length = 0;
    measures.travel_time = 0;
    Real turn = arc_tangent(length(cross(direction, flight.velocity)), dot(direction, flight.velocity));
    measures.bending = select(flight.boundaries > 0, turn, Real(0));
    measures.closest_approach = 1e38;
    measures.closest_point = flight.position;
    for (int medium = 0; medium == 0 || medium < header.media; ++medium) {
        note_approach(measures, flight.position, target_of(measures, medium), Mask(true));
    }
    return measures;
}

// Time has a pole at a black hole's centre, and for a ray on its way out at the horizon. A leg is summed in parts that
// are short beside their distance from it.
FUNCTION Real parts_for(IN(Leg) leg, Vec3 last) {
    if (!has(with_black_hole)) return Real(1);
    Real from = length(in_masses(leg.curve.c[0]));
    Real to = length(in_masses(last));
    Real room = select(to > from, from - header.horizon, to);
    Real shares = abs(to - from) / max(room, Real(1e-3)) * (FIELDLOOM_F64 == 1 ? 1.5 : 0.25);
    return select(leg.moved, min(floor(shares) + 1, Real(64)), Real(1));
}

// `flight` is as the leg left it.
LARGE_FUNCTION void measure(INOUT(Measures) measures, IN(Leg) leg, IN(Flight) flight) {
    Real per_duration = 1 / leg.duration;
    Real way = 0;
    Real time = 0;
    Real turn = 0;
    Vec3 last = point_at(leg.curve, leg.end);
    Real parts = parts_for(leg, last);
    Real share = 1 / parts;
    for (int node = 0; any_lane(Real(node) < 6 * parts); ++node) {
        int whole_parts = node / 6;
        int pair = node % 6 / 2;
        Real weight = select(Real(node) < 6 * parts, share * gauss_weights[pair], Real(0));
        Real part = min(Real(whole_parts), parts - 1);
        Real t = leg.end * share * (part + 0.5 + (node % 2 == 0 ? gauss_offsets[pair] : -gauss_offsets[pair]));
        Vec3 v = tangent_at(leg.curve, t) * per_duration;
        Real rate = dot(v, v);
        way += weight * sqrt(rate);
        turn += weight * length(cross(v, second_derivative_at(leg.curve, t) * per_duration)) / rate;
        if (has(with_black_hole)) {
            KerrPoint point = kerr_point(in_masses(point_at(leg.curve, t)), header.spin);
            rate = flight.energy + 2 * point.alpha * null_rate_of(point, v, flight.energy);
        }
        time += weight * rate;
    }
    turn *= leg.end;
    if (has(with_rod | with_power_law | with_volume)) {
        Vec3 arrival = tangent_at(leg.curve, leg.end) * per_duration;
        Real kink = arc_tangent(length(cross(arrival, flight.velocity)), dot(arrival, flight.velocity));
        turn += select(leg.end < 1 && !leg.jumped, kink, Real(0));
    }
    measures.path_length += select(leg.moved, way * leg.end * leg.duration, Real(0));
    measures.travel_time += select(leg.moved, time * leg.end * leg.duration, Real(0));
    measures.bending += select(leg.moved, turn, Real(0));

    Vec3 chord = last - leg.curve.c[0];
    for (int medium = 0; medium == 0 || medium < header.media; ++medium) {
        Vec3 target = target_of(measures, medium);
        note_approach(measures, last, target, leg.moved);
        // No point of the leg is nearer than this.
        Real least = 0.5 * (length(last - target) + length(leg.curve.c[0] - target) - way * leg.end * leg.duration);
        Mask may_be_closer = leg.moved && least < measures.closest_approach;
        if (any_lane(may_be_closer)) note_approach(measures, nearest_point(leg, chord, target), target, may_be_closer);
    }
}
