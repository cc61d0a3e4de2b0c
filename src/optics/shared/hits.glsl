// The first surface that a step's curve crosses: an object, a portal, a medium's boundary, a horizon or the escape
// sphere. All are primitives in one tree. SIMD lanes walk it together, and a GPU's invocations each alone.

struct Event {
    Real t;
    Real primitive;  // −1 for none.
    Real role;
};

FUNCTION Event no_event() {
    Event event;
    event.t = 1;
    event.primitive = -1;
    event.role = -1;
    return event;
}

FUNCTION Quad primitive_quad(int primitive, int part) {
    return quad_at(header.first_primitive + primitive_quads * primitive + part);
}

// A part of a curve, as its chord and a margin that the curve stays within.
struct Sweep {
    Vec3 start;
    Vec3 chord;
    Vec3 margin;
    Vec3 per_chord;  // These three count in the whole curve's t.
    Vec3 slack;
    Real from;
};

FUNCTION Real per_length(Real share, Real along) {
    return share * reciprocal(select(abs(along) < 1e-18, Real(1e-18), along));
}

FUNCTION Sweep sweep_of(Vec3 start, Vec3 chord, Vec3 margin, Real from, Real share) {
    Sweep sweep;
    sweep.start = start;
    sweep.chord = chord;
    sweep.margin = margin;
    sweep.per_chord = Vec3(per_length(share, chord.x), per_length(share, chord.y), per_length(share, chord.z));
    sweep.slack = margin * abs(sweep.per_chord);
    sweep.from = from;
    return sweep;
}

// Values of t outside which the curve is outside a box.
struct Span {
    Real from;
    Real to;
};

FUNCTION Span span_in_box(IN(Sweep) sweep, Quad low, Quad high, Real until) {
    Vec3 at_low = (xyz(low) - sweep.start) * sweep.per_chord;
    Vec3 at_high = (xyz(high) - sweep.start) * sweep.per_chord;
    Span span;
    span.from = sweep.from + max(largest(min(at_low, at_high) - sweep.slack), Real(0));
    span.to = min(sweep.from + smallest(max(at_low, at_high) + sweep.slack), until);
    return span;
}

FUNCTION Vec3 in_unit_sphere(Vec3 offset, Quad axis, Quad shape) {
    return (shape.y == 0 ? offset : offset + xyz(axis) * (dot(offset, xyz(axis)) * shape.y)) * shape.x;
}

// A crossing at the event's own t replaces it. So of surfaces that touch, the later in the tree wins.
FUNCTION void note_crossing(INOUT(Event) event, Mask counts, Real t, int primitive, Scalar role) {
    event.t = select(counts, t, event.t);
    event.primitive = select(counts, Real(primitive), event.primitive);
    event.role = select(counts, Real(role), event.role);
}

FUNCTION void cross_round(INOUT(Event) event, IN(Curve) curve, IN(Sweep) sweep, int primitive, Span span, Mask near) {
    Vec3 center = xyz(primitive_quad(primitive, primitive_anchor));
    Quad axis = primitive_quad(primitive, primitive_axis);
    Quad shape = primitive_quad(primitive, primitive_first);
    Real blur = blur_of(curve.c[0]) + blur_of(center) + rounding * shape.w;
    Mask wanted = near;
    if (shape.y <= 0) {
        // Most steps are well inside the escape sphere or a lens, at both ends and so all the way.
        Vec3 first = in_unit_sphere(sweep.start - center, axis, shape);
        Vec3 last = in_unit_sphere(sweep.start + sweep.chord - center, axis, shape);
        Real room = 1 - (sweep.margin.x + sweep.margin.y + sweep.margin.z + 8 * blur) * shape.x;
        wanted = near && max(dot(first, first), dot(last, last)) >= room * abs(room);
        if (!any_lane(wanted)) return;
    }

    // About the sphere's own centre and on a short part of the curve, |y|² − 1 loses no digits.
    Real share = span.to - span.from;
    Curve part = part_of(curve, center, span.from, share);
    Curve y;
    UNROLLED for (int k = 0; k <= curve_degree; ++k) y.c[k] = in_unit_sphere(part.c[k], axis, shape);
    Polynomial distance;
    UNROLLED for (int k = 0; k <= 2 * curve_degree; ++k) {
        Real sum = k % 2 == 0 ? 0.5 * dot(y.c[k / 2], y.c[k / 2]) : Real(-0.0);
        UNROLLED for (int j = 0; j < curve_degree; ++j) {
            if (2 * j < k && k - j <= curve_degree) sum += dot(y.c[j], y.c[k - j]);
        }
        distance.c[k] = sum;
    }
    distance.c[0] -= 0.5;

    Search search = start_search(distance, 2 * curve_degree, Real(0), span.from == 0, blur * shape.x);
    Real end_blur = 2 * (blur + 2 * rounding * (shape.w + shape.z)) * shape.x;
    for (int crossing = 0; crossing < 8 && any_lane(wanted); ++crossing) {
        find_crossing(search, distance, 2 * curve_degree, Real(1), end_blur, wanted);
        Mask counts = search.found;
        if (has(with_rod) && shape.z > 0) {
            counts = counts && abs(dot(point_at(part, search.t), xyz(axis))) <= shape.z * (1 + 4 * rounding) + blur;
        }
        note_crossing(event, counts, min(span.from + share * search.t, span.to), primitive, axis.w);
        wanted = search.found && !counts && search.t < 1;
    }
}

// Patches overlap by the rounding of their coordinates, so that no ray slips between two.
FUNCTION Mask is_on_patch(int primitive, int form, Vec3 offset, Real blur) {
    if (form == form_plane) return Mask(true);
    Quad first = primitive_quad(primitive, primitive_first);
    Vec3 second = xyz(primitive_quad(primitive, primitive_second));
    Real u = dot(offset, xyz(first));
    Real v = dot(offset, second);
    Real reach = blur + blur_of(offset);
    Real slack_u = reach * largest(abs(xyz(first)));
    Real slack_v = reach * largest(abs(second));
    if (form == form_disk) return u * u + v * v <= 1 + 2 * slack_u && u * u + v * v >= first.w;
    Mask is_past_corner = u >= -slack_u && v >= -slack_v;
    if (form == form_triangle) return is_past_corner && u + v <= 1 + slack_u + slack_v;
    return is_past_corner && u <= 1 + slack_u && v <= 1 + slack_v;
}

FUNCTION void cross_flat(INOUT(Event) event, IN(Curve) curve, int primitive, Span span, Mask near) {
    Quad anchor = primitive_quad(primitive, primitive_anchor);
    Quad normal = primitive_quad(primitive, primitive_axis);
    Polynomial distance;
    distance.c[0] = dot(curve.c[0] - xyz(anchor), xyz(normal));
    UNROLLED for (int k = 1; k <= curve_degree; ++k) distance.c[k] = dot(curve.c[k], xyz(normal));
    // Only the coordinates along the normal blur the distance.
    Vec3 weights = abs(xyz(normal)) * Real(rounding);
    Real across_blur = dot(abs(curve.c[0]) + abs(xyz(anchor)), weights);
    Real end_blur = 2 * (across_blur + dot(abs(curve.c[1]) + abs(curve.c[2]), weights) * span.to);
    Search search = start_search(distance, curve_degree, span.from, span.from == 0, across_blur);
    Mask wanted = near;
    for (int crossing = 0; crossing < 8 && any_lane(wanted); ++crossing) {
        find_crossing(search, distance, curve_degree, span.to, end_blur, wanted);
        if (!any_lane(search.found)) break;
        Real blur = blur_of(curve.c[0]) + blur_of(xyz(anchor));
        Mask counts =
            search.found && is_on_patch(primitive, int(anchor.w), point_at(curve, search.t) - xyz(anchor), blur);
        note_crossing(event, counts, search.t, primitive, normal.w);
        wanted = search.found && !counts && search.t < span.to;
    }
}

FUNCTION void walk_tree(INOUT(Event) event, IN(Curve) curve, IN(Sweep) sweep, Real until, Real side, Mask wanted) {
    int node = 0;
    while (node < header.nodes) {
        Quad low = quad_at(header.first_node + node_quads * node + node_low);
        Quad high = quad_at(header.first_node + node_quads * node + node_high);
        Span span = span_in_box(sweep, low, high, min(until, event.t));
        Mask near = wanted && span.from <= span.to;
        bool is_near = any_lane(near);
        node = is_near ? node + 1 : int(low.w);
        if (!is_near || high.w < 0) continue;
        int primitive = int(high.w);
        if (has(with_ellis)) near = near && side != Real(primitive_quad(primitive, primitive_more).w);
        if (int(primitive_quad(primitive, primitive_anchor).w) == form_round) {
            cross_round(event, curve, sweep, primitive, span, near);
        } else {
            cross_flat(event, curve, primitive, span, near);
        }
    }
}

// `chord` leads from the curve's start to its end. `side` is that of a wormhole: 0 or 1.
FUNCTION Event first_event(IN(Curve) curve, Vec3 chord, Real side, Mask wanted) {
    Event event = no_event();
    Vec3 sag = sag_of(curve);
    Vec3 blur = Vec3(4 * blur_of(curve.c[0]));
    Sweep sweep = sweep_of(curve.c[0], chord, sag + blur, Real(0), Real(1));

    // Among small primitives a bent step is searched in parts, each of which sags by less than their size.
    Real parts = 1;
    if (has(with_fine_primitives)) {
        Quad low = quad_at(header_fine_low);
        Span span = span_in_box(sweep, low, quad_at(header_fine_high), Real(1));
        parts = select(span.from <= span.to, min(floor(sqrt(largest(sag) / low.w)) + 1, Real(32)), parts);
    }
    Real share = 1 / parts;
    Mask is_open = wanted;
    for (int part = 0; any_lane(is_open); ++part) {
        Real until = select(Real(part + 1) < parts, Real(part + 1) * share, Real(1));
        if (has(with_fine_primitives) && any_lane(parts > 1)) {
            Vec3 start = point_at(curve, Real(part) * share);
            Vec3 across = select(parts > 1, point_at(curve, until) - start, chord);
            sweep = sweep_of(start, across, sag * (share * share) + blur, Real(part) * share, share);
        }
        walk_tree(event, curve, sweep, until, side, is_open);
        if (!has(with_fine_primitives)) break;
        is_open = is_open && event.primitive < 0 && until < 1;
    }
    return event;
}

// The point of a primitive's surface beside `x`.
struct Contact {
    Vec3 position;
    Vec3 normal;
};

FUNCTION Contact contact_with(int primitive, Vec3 x) {
    Quad anchor = primitive_quad(primitive, primitive_anchor);
    Quad axis = primitive_quad(primitive, primitive_axis);
    Contact contact;
    contact.normal = xyz(axis);
    Real distance = dot(x - xyz(anchor), xyz(axis));
    if (int(anchor.w) == form_round) {
        Quad shape = primitive_quad(primitive, primitive_first);
        Vec3 y = in_unit_sphere(x - xyz(anchor), axis, shape);
        Vec3 gradient = in_unit_sphere(y, axis, shape) * shape.w;
        Real per_gradient = inversesqrt(dot(gradient, gradient));
        contact.normal = gradient * per_gradient;
        distance = (dot(y, y) - 1) * per_gradient * (shape.w / 2);
    }
    contact.position = x - contact.normal * distance;
    return contact;
}
