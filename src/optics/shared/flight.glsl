// A ray from its launch to its end.

FUNCTION Mask is_flying(IN(Flight) flight) {
    return flight.outcome < 0;
}

// On or outside the escape sphere, and on its way out.
FUNCTION Mask has_escaped(IN(Flight) flight) {
    Scalar radius = header.escape_radius * (1 - 4 * rounding);
    return dot(flight.position, flight.position) >= radius * radius && dot(flight.position, flight.velocity) >= 0;
}

FUNCTION Mask is_within_horizon(Vec3 x) {
    Vec3 scaled = in_masses(x);
    Scalar pole = header.horizon * header.horizon;
    Scalar equator = pole + header.spin * header.spin;
    return (scaled.x * scaled.x + scaled.y * scaled.y) * pole + scaled.z * scaled.z * equator <= pole * equator;
}

// Inside an ergosphere a direction belongs to two rays, or to none. `is_bound` picks that of negative energy. A ray
// that cannot be, or starts inside a horizon, is absorbed. One inside a throat starts on the other side.
LARGE_FUNCTION Flight launch(IN(Vec3) origin, IN(Vec3) direction, Mask is_bound) {
    Flight flight;
    flight.position = origin;
    flight.velocity = normalize(direction);
    flight.acceleration = Vec3(0);
    flight.outcome = -1;
    flight.pace = first_pace;
    flight.energy = 1;
    flight.solid = -1;
    flight.fields = 0;
    flight.primitive = -1;
    flight.path_length = 0;
    flight.steps = 0;
    flight.throats = 0;
    flight.portals = 0;
    flight.boundaries = 0;
    flight.media = has(with_metric) ? Real(1) : Real(0);
    if (has(with_black_hole)) {
        KerrPoint point = kerr_point(in_masses(origin), header.spin);
        Vec3 across = cross(flight.velocity, point.l);
        Real square = 1 - 2 * point.alpha * dot(across, across);
        Mask is_dragged = point.alpha >= 0.5;
        flight.energy = sqrt(max(square, Real(0))) * select(is_bound && is_dragged, Real(-1), Real(1));
        Mask cannot_be = is_dragged && (square < -16 * rounding || dot(flight.velocity, point.l) > 0);
        flight.outcome = select(cannot_be || is_within_horizon(origin), Real(outcome_absorbed), flight.outcome);
    } else {
        if (has(with_ellis)) pass_throat(flight, is_past_throat(flight));
        settle(flight, Mask(true));
    }
    restart_steps(flight, Mask(true));
    flight.outcome = select(is_flying(flight) && has_escaped(flight), Real(outcome_escaped), flight.outcome);
    // Only NaN fails this.
    Mask is_sound =
        largest(abs(flight.position + flight.velocity)) >= 0 && dot(flight.velocity, flight.acceleration) < 1e38;
    flight.outcome = select(is_sound, flight.outcome, Real(outcome_absorbed));
    return flight;
}

// Takes one step, or as much of it as leads to a surface. Far from all surfaces the leg's curve is worked out only if
// `needs_curve`. The flight is the same either way.
FUNCTION Leg advance_by_step(INOUT(Flight) flight, bool needs_curve) {
    Mask flying = is_flying(flight);
    Step taken = take_step(flight, flying, needs_curve);
    Mask moved = flying && taken.leg.moved;
    flight.pace = select(flying, taken.pace, flight.pace);
    flight.steps += select(flying, Real(1), Real(0));

    Vec3 chord = taken.leg.curve.c[1] + taken.bend;
    Event event = no_event();
    if (any_lane(moved && taken.is_near)) {
        event = first_event(taken.leg.curve, chord, 2 * fract(0.5 * flight.throats), moved && taken.is_near);
    }
    Mask is_cut = event.primitive >= 0;
    Vec3 position = flight.position + chord;
    Vec3 velocity = taken.velocity;
    if (any_lane(is_cut)) {
        position = select(is_cut, point_at(taken.leg.curve, event.t), position);
        velocity = select(is_cut, tangent_at(taken.leg.curve, event.t) / taken.leg.duration, velocity);
    }

    // The length of a circular arc with this chord and this turn.
    Vec3 shift = position - flight.position;
    Real speeds = dot(velocity, velocity) * dot(flight.velocity, flight.velocity);
    Real turn = dot(velocity, flight.velocity) * root_of(speeds).inverse;
    flight.path_length += select(moved, rough_root(dot(shift, shift) * (7 - turn) * (Scalar(1) / 6)), Real(0));
    flight.position = select(moved, position, flight.position);
    flight.velocity = select(moved, velocity, flight.velocity);
    flight.acceleration = select(moved, taken.acceleration, flight.acceleration);

    Mask is_hit = event.role == Real(role_object);
    Mask is_out = event.role == Real(role_escape) && dot(position, velocity) > 0;
    Mask is_lost = event.role == Real(role_horizon);
    Mask is_passing = is_cut && !(is_hit || is_out || is_lost);
    flight.primitive = select(is_cut && !is_passing, event.primitive, flight.primitive);
    if (any_lane(is_passing)) taken.leg.jumped = pass_surface(flight, event, is_passing);
    Mask is_changed = is_passing;
    if (has(with_ellis)) {
        // A ray that slips under the throat at a tangent is on the other side all the same.
        Mask has_slipped = moved && !is_cut && is_past_throat(flight);
        if (any_lane(has_slipped)) pass_throat(flight, has_slipped);
        taken.leg.jumped = taken.leg.jumped || has_slipped;
        is_changed = is_changed || has_slipped;
    }
    if (has(with_solid | with_eigenmode)) {
        is_changed =
            follow_media(flight, moved && (is_passing || !is_cut) && !taken.leg.jumped, is_passing) || is_passing;
    }
    if (any_lane(is_changed)) restart_steps(flight, is_changed);

    if (has(with_black_hole)) is_lost = is_lost || (moved && is_within_horizon(flight.position));
    flight.outcome =
        select(is_flying(flight) && flight.steps >= header.most_steps, Real(outcome_exhausted), flight.outcome);
    flight.outcome = select(is_out || (moved && has_escaped(flight)), Real(outcome_escaped), flight.outcome);
    flight.outcome = select(is_lost, Real(outcome_absorbed), flight.outcome);
    flight.outcome = select(is_hit, Real(outcome_hit), flight.outcome);
    taken.leg.moved = moved;
    taken.leg.end = event.t;
    return taken.leg;
}

FUNCTION Leg advance(INOUT(Flight) flight) {
    return advance_by_step(flight, true);
}

FUNCTION void describe_hit(INOUT(Ending) ending, int primitive, Contact contact, Mask is_here) {
    Quad anchor = primitive_quad(primitive, primitive_anchor);
    Quad second = primitive_quad(primitive, primitive_second);
    Vec3 offset = int(anchor.w) == form_round ? Vec3(0) : contact.position - xyz(anchor);
    Real u = dot(offset, xyz(primitive_quad(primitive, primitive_first)));
    Real v = dot(offset, xyz(second));
    Vec3 normal = contact.normal;
    if (int(anchor.w) == form_triangle) {
        Quad corners = primitive_quad(primitive, primitive_more);
        Real share_1 = u;
        Real share_2 = v;
        Vec3 smoothed = Vec3(0);
        Vec3 color = Vec3(0);
        u = 0;
        v = 0;
        UNROLLED for (int corner = 0; corner < 3; ++corner) {
            int vertex = header.first_vertex + vertex_quads * int(corner == 0   ? corners.x
                                                                  : corner == 1 ? corners.y
                                                                                : corners.z);
            Real share = corner == 0 ? 1 - share_1 - share_2 : corner == 1 ? share_1 : share_2;
            Quad facing = quad_at(vertex + vertex_normal);
            Quad paint = quad_at(vertex + vertex_color);
            smoothed += xyz(facing) * share;
            color += xyz(paint) * share;
            u += facing.w * share;
            v += paint.w * share;
        }
        normal = select(dot(smoothed, smoothed) > 1e-12, normalize(smoothed), normal);
        ending.color = select(is_here, color, ending.color);
    }
    ending.object = select(is_here, Real(second.w), ending.object);
    ending.normal = select(is_here, normal, ending.normal);
    ending.u = select(is_here, u, ending.u);
    ending.v = select(is_here, v, ending.v);
}

LARGE_FUNCTION Ending ending_of(IN(Flight) flight) {
    Ending ending;
    ending.outcome = select(is_flying(flight), Real(outcome_exhausted), flight.outcome);
    ending.object = -1;
    ending.position = flight.position;
    ending.normal = Vec3(0);
    ending.u = 0;
    ending.v = 0;
    ending.color = Vec3(1);
    for (Mask left = flight.primitive >= 0; any_lane(left);) {
        int primitive = first_of(left, flight.primitive);
        Mask is_here = flight.primitive == Real(primitive);
        Contact contact = contact_with(primitive, flight.position);
        ending.position = select(is_here, contact.position, ending.position);
        if (int(primitive_quad(primitive, primitive_axis).w) == role_object)
            describe_hit(ending, primitive, contact, is_here);
        left = left && !is_here;
    }
    // Adding 0 turns −0 into 0, since the sign of a zero can depend on what other lanes needed.
    ending.position += Vec3(0);
    ending.direction = normalize(flight.velocity) + Vec3(0);
    ending.path_length = flight.path_length;
    ending.steps = flight.steps;
    ending.throats = flight.throats;
    ending.portals = flight.portals;
    ending.boundaries = flight.boundaries;
    ending.media = flight.media;
    ending.energy = flight.energy;
    ending.angular_momentum = 0;
    if (has(with_black_hole)) {
        // The light itself runs the other way.
        KerrPoint point = kerr_point(in_masses(flight.position), header.spin);
        Real drag = 2 * point.alpha * null_rate_of(point, flight.velocity, flight.energy);
        ending.angular_momentum = cross(flight.velocity + point.l * drag, flight.position - xyz(header.metric)).z;
    }
    return ending;
}
