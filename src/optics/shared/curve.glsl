// The path of one step as a polynomial, and where such a polynomial first reaches zero.

CONSTANT int curve_degree = FIELDLOOM_F64 == 1 ? 8 : 5;
// Twice the spacing of numbers near 1.
CONSTANT Scalar rounding = FIELDLOOM_F64 == 1 ? 4.5e-16 : 2.4e-7;
CONSTANT Scalar tiny = 1e-30;

// c[0] + c[1] t + c[2] t² + ..., for t from 0 to 1.
struct Curve {
    Vec3 c[curve_degree + 1];
};

struct Polynomial {
    Real c[2 * curve_degree + 1];
};

FUNCTION Real largest(Vec3 v) {
    return max(max(v.x, v.y), v.z);
}

FUNCTION Real smallest(Vec3 v) {
    return min(min(v.x, v.y), v.z);
}

// How far rounding may have moved a point.
FUNCTION Real blur_of(Vec3 point) {
    return rounding * (abs(point.x) + abs(point.y) + abs(point.z));
}

FUNCTION Vec3 point_at(IN(Curve) curve, Real t) {
    Vec3 sum = curve.c[curve_degree];
    UNROLLED for (int k = curve_degree - 1; k >= 0; --k) sum = sum * t + curve.c[k];
    return sum;
}

FUNCTION Vec3 tangent_at(IN(Curve) curve, Real t) {
    Vec3 sum = curve.c[curve_degree] * Real(curve_degree);
    UNROLLED for (int k = curve_degree - 1; k >= 1; --k) sum = sum * t + curve.c[k] * Real(k);
    return sum;
}

FUNCTION Vec3 second_derivative_at(IN(Curve) curve, Real t) {
    Vec3 sum = Vec3(0);
    UNROLLED for (int k = curve_degree; k >= 2; --k) sum = sum * t + curve.c[k] * Real(k * (k - 1));
    return sum;
}

// Along each axis, the furthest that the curve can be from its chord at the same t. For a part of the curve, multiply
// by the square of its share.
FUNCTION Vec3 sag_of(IN(Curve) curve) {
    Vec3 sum = abs(curve.c[2]) * Real(0.25);
    UNROLLED for (int k = 3; k <= curve_degree; ++k) sum += abs(curve.c[k]) * Real(Scalar(k * (k - 1)) / 8);
    return sum;
}

// The part from `from` to `from + share`, as a curve of its own about `origin`.
FUNCTION Curve part_of(IN(Curve) curve, Vec3 origin, Real from, Real share) {
    Curve part = curve;
    part.c[0] -= origin;
    if (any_lane(from > 0)) {
        UNROLLED for (int k = 0; k < curve_degree; ++k) {
            UNROLLED for (int j = curve_degree - 1; j >= k; --j) part.c[j] += part.c[j + 1] * from;
        }
    }
    Real scale = 1;
    UNROLLED for (int k = 1; k <= curve_degree; ++k) {
        scale *= share;
        part.c[k] *= scale;
    }
    return part;
}

struct Height {
    Real value;
    Real slope;
};

FUNCTION Height height_at(IN(Polynomial) distance, int degree, Real t) {
    Height height;
    height.value = distance.c[degree];
    height.slope = 0;
    UNROLLED for (int k = degree - 1; k >= 0; --k) {
        height.slope = height.slope * t + height.value;
        height.value = height.value * t + distance.c[k];
    }
    return height;
}

// A search along a signed distance from a surface. It can go on past a crossing that turns out not to count.
struct Search {
    Real t;
    Real side;  // The sign of the distance just after t.
    Mask found;
};

// A ray that starts within `blur` of the surface is leaving it, to the side where it first gets further than that.
FUNCTION Search start_search(INOUT(Polynomial) distance, int degree, Real from, Mask is_start, Real blur) {
    Mask is_on = is_start && abs(distance.c[0]) <= blur;
    Real heading = distance.c[1] * abs(distance.c[1]) + 4 * blur * distance.c[2];
    Search search;
    search.t = from;
    search.side = select(select(is_on, heading, height_at(distance, degree, from).value) < 0, Real(-1), Real(1));
    search.found = Mask(false);
    distance.c[0] = select(is_on, search.side * blur, distance.c[0]);
    return search;
}

// Moves the search to the next crossing up to `to`. Each move is to the root of a parabola that lies wholly nearer to
// the surface than the polynomial does, so none can be passed, and they close in on it quadratically. A ray that is
// within `blur` at `to` and still closing crosses there, because the next step will take it to be leaving.
FUNCTION void find_crossing(INOUT(Search) search, IN(Polynomial) distance, int degree, Real to, Real blur,
                            Mask wanted) {
    Real spread = 0;
    UNROLLED for (int k = 3; k <= degree; ++k) spread += abs(distance.c[k]) * Real(k * (k - 1));
    Real least_bend = 2 * search.side * distance.c[2] - spread;
    search.found = Mask(false);
    Mask is_open = wanted;
    for (int move = 0; move < 64 && any_lane(is_open); ++move) {
        Height height = height_at(distance, degree, search.t);
        Real gap = max(search.side * height.value, Real(0));
        Real slope = search.side * height.slope;
        Real square = slope * slope - 2 * least_bend * gap;
        Real steepness = sqrt(max(square, Real(0)));
        Mask is_closing = slope < 0;
        Real way = select(is_closing, 2 * gap, slope + steepness) /
                   max(select(is_closing, steepness - slope, -least_bend), Real(tiny));
        Real next = search.t + way;
        is_open = is_open && square >= 0 && (is_closing || least_bend < 0) && next <= to;
        search.t = select(is_open, next, search.t);
        Mask is_there = is_open && spread * way * way <= rounding * steepness * next;
        search.found = search.found || is_there;
        is_open = is_open && !is_there;
    }
    Mask is_clear = wanted && !search.found;
    if (any_lane(is_clear)) {
        Height last = height_at(distance, degree, to);
        Mask ends_on = is_clear && search.side * last.value <= blur && search.side * last.slope < 0;
        search.t = select(ends_on, to, search.t);
        search.found = search.found || ends_on;
    }
    search.side = -search.side;
}
