// Light near a black hole, in Kerr-Schild coordinates and units of the mass: g = η + f l l.
//
// H = (|p|² − E² − f w²) / 2, with w = E + l·p, gives x' = p − f w l. We differentiate that once more, using the fact
// that l is geodesic and free of shear: (v·∇) l = α v⊥ + β l × v, where α − iβ = 1 / (r + i a cos θ). The terms in 1/r²
// then cancel, so that far from the hole a ray is straight in its affine parameter and takes very long steps.

struct KerrPoint {
    Vec3 l;
    Real alpha;  // f is twice this.
    Real beta;
};

FUNCTION KerrPoint kerr_point(Vec3 x, Real spin) {
    Real half_excess = 0.5 * (dot(x, x) - spin * spin);
    Real twist = spin * x.z;
    Root half_sigma = root_of(half_excess * half_excess + twist * twist);
    Root r = root_of(half_excess + half_sigma.value);
    Real per_ring = reciprocal(half_excess + spin * spin + half_sigma.value);
    Real per_sigma = 0.5 * half_sigma.inverse;
    KerrPoint point;
    point.l = Vec3((r.value * x.x - spin * x.y) * per_ring, (r.value * x.y + spin * x.x) * per_ring, x.z * r.inverse);
    point.alpha = r.value * per_sigma;
    point.beta = twist * per_sigma * r.inverse;
    return point;
}

// w = T' + l·v. Both (1 − f) w = E + l·v and (E − l·v) w = |v⊥|² hold, but each fails somewhere, so this fits the two.
FUNCTION Real null_rate(IN(KerrPoint) point, Real along, Real across_squared, Real energy) {
    Real lapse = 1 - 2 * point.alpha;
    Real inward = energy - along;
    return (lapse * (energy + along) + inward * across_squared) * reciprocal(lapse * lapse + inward * inward);
}

FUNCTION Real null_rate_of(IN(KerrPoint) point, Vec3 v, Real energy) {
    Vec3 across = cross(v, point.l);
    return null_rate(point, dot(v, point.l), dot(across, across), energy);
}

FUNCTION Vec3 kerr_acceleration(Vec3 x, Vec3 v, Real spin, Real energy) {
    KerrPoint point = kerr_point(x, spin);
    Real along = dot(v, point.l);
    Vec3 across = cross(v, point.l);
    Real across_squared = dot(across, across);
    Real w = null_rate(point, along, across_squared, energy);

    Real alpha_squared = point.alpha * point.alpha;
    Real beta_squared = point.beta * point.beta;
    Real focusing = 3 * alpha_squared - beta_squared;
    Vec3 fall = x * (point.alpha * (alpha_squared - 3 * beta_squared));  // −∇f / 2.
    fall.z += spin * point.beta * focusing;
    Real fall_along = alpha_squared - beta_squared;
    Real along_l = w * (w * fall_along + 2 * (dot(v, fall) - fall_along * along)) - across_squared * focusing;
    return point.l * along_l + across * (4 * point.alpha * point.beta * w) - fall * (w * w);
}

// The same without spin.
FUNCTION Vec3 schwarzschild_acceleration(Vec3 x, Vec3 v) {
    Real per_r = root_of(dot(x, x)).inverse;
    Vec3 across = cross(x, v) * (per_r * per_r);
    return x * (-3 * per_r * dot(across, across));
}
