// What becomes of a ray at a surface that it goes through: Snell's law, a portal or a wormhole's throat.

// The ray has been put somewhere new, or has passed a surface. Its speed is set to n, so that no drift goes with it.
FUNCTION void restart_steps(INOUT(Flight) flight, Mask wanted) {
    Vec3 acceleration;
    if (has(with_black_hole)) {
        acceleration = acceleration_at(law_of(flight), in_masses(flight.position), flight.velocity);
    } else {
        Refraction here = refraction_at(select(wanted, flight.solid, Real(-1)), flight.fields, flight.position);
        Real factor = sqrt(max(here.square, Real(tiny)) / dot(flight.velocity, flight.velocity));
        flight.velocity = select(wanted, flight.velocity * factor, flight.velocity);
        acceleration = here.pull;
    }
    flight.acceleration = select(wanted, acceleration, flight.acceleration);
    flight.pace = select(wanted, Real(first_pace), flight.pace);
}

// Gives the lanes that entered or left an eigenmode.
FUNCTION Mask update_fields(INOUT(Flight) flight, Mask wanted) {
    Real fields = 0;
    for (int medium = header.solids; has(with_eigenmode) && medium < header.media; ++medium) {
        Mask is_in = wanted && standing_in(medium, flight.position, flight.velocity).is_inside;
        fields += select(is_in, two_to_the(Real(medium - header.solids)), Real(0));
        flight.media = with_bit(flight.media, medium_quad(medium, medium_scale).y, is_in);
    }
    Mask changed = wanted && fields != flight.fields;
    flight.fields = select(wanted, fields, flight.fields);
    return changed;
}

// Moves a ray into the solid that it is in or heads into, or out of all, unless it is totally reflected. `is_new` rays
// are taken to come from outside only if they stand on a boundary. Gives the lanes that met one.
LARGE_FUNCTION Mask update_solid(INOUT(Flight) flight, Mask wanted, Mask is_new) {
    Real solid = -1;
    Real bit = 0;
    Vec3 normal = Vec3(0);
    Mask is_on = Mask(false);
    for (int medium = 0; medium < header.solids; ++medium) {
        Standing standing = standing_in(medium, flight.position, flight.velocity);
        Mask is_entered = standing.is_inside && solid < 0;
        solid = select(is_entered, Real(medium), solid);
        bit = select(is_entered, Real(medium_quad(medium, medium_scale).y), bit);
        is_on = is_on || (is_entered && standing.is_on);
        normal = select((is_entered && flight.solid < 0) || flight.solid == Real(medium), standing.normal, normal);
    }
    Mask changes = wanted && solid != flight.solid;
    Mask meets = changes && (is_on || !is_new);

    // Snell's law keeps the part of the velocity that lies in the surface.
    Real jump = jump_into(solid, flight.position, meets) - jump_into(flight.solid, flight.position, meets);
    if (has(with_eigenmode)) jump *= field_refraction(flight.fields, flight.position).square;
    Real before = dot(flight.velocity, normal);
    Real square = before * before + jump;
    Mask is_reflected = meets && square < 0;
    Real after = select(is_reflected, -before, sqrt(abs(square)) * select(before < 0, Real(-1), Real(1)));
    flight.velocity = select(meets && jump != 0, flight.velocity + normal * (after - before), flight.velocity);

    changes = changes && !is_reflected;
    flight.solid = select(changes, solid, flight.solid);
    flight.media = with_bit(flight.media, bit, changes && solid >= 0);
    return meets;
}

// For a ray that has been put somewhere: finds its media, and refracts it if it stands on a boundary.
FUNCTION void settle(INOUT(Flight) flight, Mask wanted) {
    update_fields(flight, wanted);
    flight.solid = select(wanted, Real(-1), flight.solid);
    flight.velocity = select(wanted, normalize(flight.velocity), flight.velocity);
    if (has(with_solid)) {
        if (has(with_eigenmode)) {
            flight.velocity *= select(wanted, sqrt(field_refraction(flight.fields, flight.position).square), Real(1));
        }
        flight.boundaries += select(update_solid(flight, wanted, wanted), Real(1), Real(0));
    }
}

// Inside it, or on it and heading in.
FUNCTION Mask is_past_throat(IN(Flight) flight) {
    Vec3 scaled = in_masses(flight.position);
    Real inside = 1 - dot(scaled, scaled);
    Real blur = 8 * (blur_of(xyz(header.metric)) * header.per_mass + rounding);
    return inside > blur || (inside >= -blur && dot(scaled, flight.velocity) < 0);
}

// The two sides' charts are each other's inversion in the throat.
FUNCTION void pass_throat(INOUT(Flight) flight, Mask wanted) {
    Vec3 offset = flight.position - xyz(header.metric);
    Real per_square = 1 / dot(offset, offset);
    Vec3 inverted = xyz(header.metric) + offset * (header.metric.w * header.metric.w * per_square);
    Vec3 mirrored = flight.velocity - offset * (2 * dot(flight.velocity, offset) * per_square);
    flight.position = select(wanted, inverted, flight.position);
    flight.velocity = select(wanted, mirrored, flight.velocity);
    flight.throats += select(wanted, Real(1), Real(0));
}

// A half turn about the mouth's up, and then into the frame of the other mouth.
FUNCTION Vec3 through_portal(int mouth, int other, Vec3 v) {
    Vec3 right = xyz(primitive_quad(mouth, primitive_first));
    Vec3 in_plane =
        xyz(primitive_quad(other, primitive_second)) * dot(v, xyz(primitive_quad(mouth, primitive_second))) -
        xyz(primitive_quad(other, primitive_first)) * dot(v, right);
    return in_plane / dot(right, right) -
           xyz(primitive_quad(other, primitive_axis)) * dot(v, xyz(primitive_quad(mouth, primitive_axis)));
}

// Puts rays exactly on the surface that they have reached, and takes them through it. Gives those that jumped.
LARGE_FUNCTION Mask pass_surface(INOUT(Flight) flight, IN(Event) event, Mask wanted) {
    Mask is_portal = wanted && event.role == Real(role_portal);
    for (Mask left = wanted; any_lane(left);) {
        int primitive = first_of(left, event.primitive);
        Mask is_here = left && event.primitive == Real(primitive);
        Vec3 position = flight.position;
        int surface = primitive;
        if (has(with_portals) && any_lane(is_here && is_portal)) {
            surface = int(primitive_quad(primitive, primitive_second).w);
            position = xyz(primitive_quad(surface, primitive_anchor)) +
                       through_portal(primitive, surface, position - xyz(primitive_quad(primitive, primitive_anchor)));
            flight.velocity = select(is_here, through_portal(primitive, surface, flight.velocity), flight.velocity);
        }
        flight.position = select(is_here, contact_with(surface, position).position, flight.position);
        left = left && !is_here;
    }
    Mask is_throat = wanted && event.role == Real(role_throat);
    if (has(with_ellis)) pass_throat(flight, is_throat);
    if (has(with_portals) && any_lane(is_portal)) {
        flight.portals += select(is_portal, Real(1), Real(0));
        settle(flight, is_portal);
    }
    return is_portal || is_throat;
}

// After each step. It asks where the ray is, and not only what it crossed, so that no slip at an edge or a tangent can
// leave it under the wrong law. Gives the lanes whose law or velocity changed.
FUNCTION Mask follow_media(INOUT(Flight) flight, Mask wanted, Mask is_at_boundary) {
    Mask changed = update_fields(flight, wanted);
    Mask is_due = wanted && is_at_boundary;
    for (Mask left = wanted && flight.solid >= 0; has(with_solid) && any_lane(left);) {
        int medium = first_of(left, flight.solid);
        Mask is_in = left && flight.solid == Real(medium);
        is_due = is_due || (is_in && !standing_in(medium, flight.position, flight.velocity).is_inside);
        Quad place = medium_quad(medium, medium_place);
        if (is_kind(place, with_power_law)) {
            Mask is_lost = is_in && length(flight.position - xyz(place)) < medium_quad(medium, medium_law).w;
            flight.outcome = select(is_lost, Real(outcome_absorbed), flight.outcome);
        }
        left = left && !is_in;
    }
    if (has(with_solid) && any_lane(is_due)) changed = update_solid(flight, is_due, Mask(false)) || changed;
    flight.boundaries += select(changed, Real(1), Real(0));
    return changed;
}
