// The part of prelude.glsl that depends on the precision. narrowing.glsl includes it a second time.
#if FIELDLOOM_F64
#define Scalar double
#define Vec3 dvec3
#define Quad dvec4
#define EXACT(number) double(number)  // glslang folds literals in double precision, and cannot paste on an LF.
#else
#define Scalar float
#define Vec3 vec3
#define Quad vec4
#define EXACT(number) number
#endif

// The whole number that the first lane of the mask holds. Looping on it visits each distinct value in turn.
int first_of(Mask among, Real whole) { return int(whole); }
Real select(Mask which, Real yes, Real no) { return which ? yes : no; }
Vec3 select(Mask which, Vec3 yes, Vec3 no) { return which ? yes : no; }
Vec3 xyz(Quad quad) { return quad.xyz; }

// A square root and its inverse, each target starting from the one that it is quicker at.
struct Root {
    Real value;
    Real inverse;
};

#if FIELDLOOM_F64
// f32 gives an estimate for the leading bits, and one step of third order makes it exact. That is far shorter than a
// driver's own routine. rough_root() is good to 7 digits, within the range of f32.
float leading_bits(uint high_word, int exponent) {
    return uintBitsToFloat((high_word & 0xFFFFFu) << 3 | uint(127 + exponent) << 23);
}

Real widened(float positive, int exponent, uint sign_bit) {
    uint bits = floatBitsToUint(positive);
    return packDouble2x32(uvec2(bits << 29, (bits >> 3) + (uint(1023 - 127 + exponent) << 20) | sign_bit));
}

Root root_of(Real positive) {
    uint high = unpackDouble2x32(positive).y;
    int exponent = int(high >> 20) - 1023;
    Real inverse = widened(inversesqrt(leading_bits(high, exponent & 1)), -(exponent >> 1), 0);
    Real miss = fma(-positive * inverse, inverse, 1.0LF);
    inverse = fma(inverse * miss, fma(miss, 0.375LF, 0.5LF), inverse);
    return Root(positive * inverse, inverse);
}

Real reciprocal(Real x) {
    uint high = unpackDouble2x32(x).y;
    Real inverse = widened(1 / leading_bits(high, 0), 1023 - int(high >> 20 & 0x7FFu), high & 0x80000000u);
    Real miss = fma(-x, inverse, 1.0LF);
    return fma(inverse, fma(miss, miss, miss), inverse);
}

Real rough_root(Real x) { return Real(sqrt(float(x))); }
Real two_to_the(Real whole) { return packDouble2x32(uvec2(0, uint(int(whole) + 1023) << 20)); }
Real binary_exponent(Real positive) { return Real(int(unpackDouble2x32(positive).y >> 20) - 1023); }
#include "elementary.glsl"
#else
Root root_of(Real positive) { return Root(positive * inversesqrt(positive), inversesqrt(positive)); }
Real reciprocal(Real x) { return 1 / x; }
Real rough_root(Real x) { return sqrt(x); }
Real two_to_the(Real whole) { return intBitsToFloat((int(whole) + 127) << 23); }
Real exponential(Real x) { return exp(x); }
Real logarithm(Real x) { return log(x); }
Real power(Real base, Real exponent) { return pow(base, exponent); }
Real sine(Real x) { return sin(x); }
Real cosine(Real x) { return cos(x); }
Real arc_tangent(Real y, Real x) { return x == 0 && y == 0 ? 0 : atan(y, x); }
#endif
