// Elementary functions for SIMD lanes, and for GLSL's doubles, which have none. Each reduces its argument and sums a
// Taylor series until the next term is below the precision.

CONSTANT int exponential_terms = FIELDLOOM_F64 == 1 ? 13 : 7;
CONSTANT int logarithm_terms = FIELDLOOM_F64 == 1 ? 10 : 4;
CONSTANT int sine_terms = FIELDLOOM_F64 == 1 ? 10 : 6;
CONSTANT int arc_tangent_terms = FIELDLOOM_F64 == 1 ? 19 : 8;

FUNCTION Real exponential(Real x) {
    Real bounded = clamp(x, Real(-87), Real(87));
    Real twos = floor(bounded * EXACT(1.4426950408889634) + 0.5);
    Real rest = bounded - twos * 0.693359375 + twos * EXACT(2.1219444005469058e-4);
    Real sum = 1;
    UNROLLED for (int term = exponential_terms; term > 0; --term) sum = 1 + sum * (rest * (Scalar(1) / Scalar(term)));
    return sum * two_to_the(twos);
}

// Of a positive number.
FUNCTION Real logarithm(Real x) {
    Real twos = binary_exponent(x * EXACT(1.4142135623730951));
    Real near_one = x * two_to_the(-twos);
    Real ratio = (near_one - 1) / (near_one + 1);
    Real sum = 0;
    UNROLLED for (int term = logarithm_terms; term >= 0; --term) {
        sum = sum * (ratio * ratio) + Scalar(2) / Scalar(2 * term + 1);
    }
    return sum * ratio + twos * EXACT(0.6931471805599453);
}

FUNCTION Real power(Real base, Real exponent) {
    return exponential(exponent * logarithm(base));
}

FUNCTION Real sine(Real x) {
    Real half_turns = floor(x * EXACT(0.3183098861837907) + 0.5);
    Real rest = x - half_turns * 3.140625 - half_turns * EXACT(9.67653589793238e-4);
    Real sum = 1;
    UNROLLED for (int term = sine_terms; term > 0; --term) {
        sum = 1 - sum * (rest * rest * (Scalar(1) / Scalar(2 * term * (2 * term + 1))));
    }
    return select(fract(half_turns * 0.5) > 0.25, -rest, rest) * sum;
}

FUNCTION Real cosine(Real x) {
    return sine(x + EXACT(1.5707963267948966));
}

// The angle of the point (x, y), from −π to π.
FUNCTION Real arc_tangent(Real y, Real x) {
    Real small = min(abs(x), abs(y));
    Real large = max(max(abs(x), abs(y)), Real(1e-30));
    Mask is_wide = small > large * 0.41421356;
    Real ratio = select(is_wide, small - large, small) / select(is_wide, small + large, large);
    Real sum = 0;
    UNROLLED for (int term = arc_tangent_terms; term >= 0; --term) {
        sum = Scalar(1) / Scalar(2 * term + 1) - sum * (ratio * ratio);
    }
    Real angle = sum * ratio + select(is_wide, Real(EXACT(0.7853981633974483)), Real(0));
    angle = select(abs(y) > abs(x), EXACT(1.5707963267948966) - angle, angle);
    angle = select(x < 0, EXACT(3.141592653589793) - angle, angle);
    return select(y < 0, -angle, angle);
}
