// The frequency of a ray's light in the frames of those who send it, from its energy E and its angular momentum L, as
// an Ending has them (Bardeen, Press and Teukolsky 1972). Points are from the hole's centre, and all lengths, L too,
// are in units of its mass.

// Boyer and Lindquist's r, squared.
FUNCTION Real squared_radius(Vec3 point, Scalar spin) {
    Real half_excess = 0.5 * (dot(point, point) - spin * spin);
    return half_excess + sqrt(half_excess * half_excess + spin * spin * point.z * point.z);
}

// For a sender with no angular momentum, which is at rest where the hole does not spin.
FUNCTION Real hovering_frequency(Vec3 point, Scalar spin, Real energy, Real angular_momentum) {
    Real squared = squared_radius(point, spin);
    Real r = sqrt(squared);
    Real polar = point.z * point.z / squared;
    Real wide = squared + spin * spin;
    Real delta = max(wide - 2 * r, Real(1e-12));
    Real girth = wide * wide - spin * spin * delta * (1 - polar);
    return (energy - 2 * spin * r / girth * angular_momentum) * sqrt(girth / (delta * (squared + spin * spin * polar)));
}

// For gas on a circular orbit in the equator: counter-clockwise about Z if `turn` is 1, and clockwise if it is −1. It
// grows without bound towards the photon orbit, inside which there are none.
FUNCTION Real orbiting_frequency(Real r, Scalar spin, Scalar turn, Real energy, Real angular_momentum) {
    Real root = sqrt(r);
    Real period = r * root + turn * spin;
    Real slack = max(r * root * ((r - 3) * root + 2 * turn * spin), Real(1e-12));
    return max(abs(period * energy - turn * angular_momentum), Real(1e-3)) * inversesqrt(slack);
}
