#pragma once

// The C++ side of shared/prelude.glsl, which lists what the shared source may use. A source of fieldloom_lanes() gets
// wide lanes. Any other gets one lane, of double, for the odd single ray.
//
// A source of fieldloom_lanes() is built with its instruction set's flags. So it must not use inline functions or
// templates that other sources also use, such as std::vector's: the linker could pick its copy for all of them.
#ifndef FIELDLOOM_LANES
#define FIELDLOOM_LANES single
#define FIELDLOOM_F64 1
#define FIELDLOOM_INSTRUCTION_SET baseline
#define FIELDLOOM_MOST_LANES 1
#endif

#include <hwy/highway.h>

#include "fieldloom/optics/lanes/instruction_set.hpp"
// A source that defines FIELDLOOM_TWIN_LANES gets twice the lanes, in a namespace of their own.
#ifdef FIELDLOOM_TWIN_LANES
#include "fieldloom/optics/lanes/twin.hpp"
#endif

#define FUNCTION [[gnu::always_inline]] inline
#define LARGE_FUNCTION [[gnu::noinline]] inline
#define CONSTANT static constexpr
#define IN(Type) const Type&
#define INOUT(Type) Type&
#define EXACT(number) Scalar(number)
#define UNROLLED _Pragma("GCC unroll 32")

namespace fieldloom::optics::FIELDLOOM_LANES {

#ifdef FIELDLOOM_TWIN_LANES
namespace hn = twin;
inline namespace twin_lanes {
#else
namespace hn = hwy::HWY_NAMESPACE;
inline namespace plain_lanes {
#endif

#if FIELDLOOM_F64
using Scalar = double;
#else
using Scalar = float;
#endif
using Tag = hn::CappedTag<Scalar, FIELDLOOM_MOST_LANES>;
using WholeTag = hn::RebindToSigned<Tag>;
using Whole = hn::TFromD<WholeTag>;

constexpr InstructionSet instruction_set = InstructionSet::FIELDLOOM_INSTRUCTION_SET;
constexpr int lane_count = static_cast<int>(hn::MaxLanes(Tag()));

struct Mask {
    Mask() = default;
    FUNCTION Mask(hn::Mask<Tag> from) : lanes(from) {}
    FUNCTION explicit Mask(bool all) : lanes(hn::FirstN(Tag(), all ? lane_count : 0)) {}

    hn::Mask<Tag> lanes;
};

struct Real {
    Real() = default;
    FUNCTION Real(hn::Vec<Tag> from) : lanes(from) {}
    FUNCTION Real(double all) : lanes(hn::Set(Tag(), static_cast<Scalar>(all))) {}
    FUNCTION Real(float all) : lanes(hn::Set(Tag(), all)) {}
    FUNCTION Real(int all) : lanes(hn::Set(Tag(), static_cast<Scalar>(all))) {}

    hn::Vec<Tag> lanes;
};

struct Vec3 {
    Vec3() = default;
    FUNCTION Vec3(Real along_x, Real along_y, Real along_z) : x(along_x), y(along_y), z(along_z) {}
    FUNCTION explicit Vec3(Real all) : x(all), y(all), z(all) {}

    Real x, y, z;
};

/// Four numbers that are the same for all lanes.
struct Quad {
    Scalar x, y, z, w;
};

// clang-format off
FUNCTION Mask operator&&(Mask a, Mask b) { return hn::And(a.lanes, b.lanes); }
FUNCTION Mask operator||(Mask a, Mask b) { return hn::Or(a.lanes, b.lanes); }
FUNCTION Mask operator!=(Mask a, Mask b) { return hn::Xor(a.lanes, b.lanes); }
FUNCTION Mask operator!(Mask a) { return hn::Not(a.lanes); }
FUNCTION bool any_lane(Mask a) { return !hn::AllFalse(Tag(), a.lanes); }
FUNCTION int count_lanes(Mask a) { return static_cast<int>(hn::CountTrue(Tag(), a.lanes)); }

FUNCTION Real load(const Scalar* from) { return hn::LoadU(Tag(), from); }
FUNCTION void store(Real a, Scalar* to) { hn::StoreU(a.lanes, Tag(), to); }
FUNCTION Scalar lane_of(Real a, int lane) { Scalar all[lane_count]; store(a, all); return all[lane]; }
FUNCTION int first_of(Mask among, Real a) {
    return static_cast<int>(lane_of(a, static_cast<int>(hn::FindFirstTrue(Tag(), among.lanes))));
}

FUNCTION Real operator+(Real a, Real b) { return hn::Add(a.lanes, b.lanes); }
FUNCTION Real operator-(Real a, Real b) { return hn::Sub(a.lanes, b.lanes); }
FUNCTION Real operator*(Real a, Real b) { return hn::Mul(a.lanes, b.lanes); }
FUNCTION Real operator/(Real a, Real b) { return hn::Div(a.lanes, b.lanes); }
FUNCTION Real operator-(Real a) { return hn::Neg(a.lanes); }
FUNCTION void operator+=(Real& a, Real b) { a = a + b; }
FUNCTION void operator-=(Real& a, Real b) { a = a - b; }
FUNCTION void operator*=(Real& a, Real b) { a = a * b; }
FUNCTION Mask operator<(Real a, Real b) { return hn::Lt(a.lanes, b.lanes); }
FUNCTION Mask operator>(Real a, Real b) { return hn::Gt(a.lanes, b.lanes); }
FUNCTION Mask operator<=(Real a, Real b) { return hn::Le(a.lanes, b.lanes); }
FUNCTION Mask operator>=(Real a, Real b) { return hn::Ge(a.lanes, b.lanes); }
FUNCTION Mask operator==(Real a, Real b) { return hn::Eq(a.lanes, b.lanes); }
FUNCTION Mask operator!=(Real a, Real b) { return !(a == b); }

FUNCTION Real select(Mask which, Real yes, Real no) { return hn::IfThenElse(which.lanes, yes.lanes, no.lanes); }
FUNCTION Real fma(Real a, Real b, Real c) { return hn::MulAdd(a.lanes, b.lanes, c.lanes); }
FUNCTION Real abs(Real a) { return hn::Abs(a.lanes); }
FUNCTION Real min(Real a, Real b) { return hn::Min(a.lanes, b.lanes); }
FUNCTION Real max(Real a, Real b) { return hn::Max(a.lanes, b.lanes); }
FUNCTION Real clamp(Real a, Real low, Real high) { return min(max(a, low), high); }
FUNCTION Real floor(Real a) { return hn::Floor(a.lanes); }
FUNCTION Real fract(Real a) { return a - floor(a); }
FUNCTION Real mix(Real a, Real b, Real share) { return a + (b - a) * share; }
FUNCTION Real sqrt(Real a) { return hn::Sqrt(a.lanes); }
FUNCTION Real inversesqrt(Real a) { return 1 / sqrt(a); }

constexpr int fraction_bits = FIELDLOOM_F64 ? 52 : 23;
constexpr Whole exponent_bias = FIELDLOOM_F64 ? 1023 : 127;
FUNCTION Real two_to_the(Real whole) {
    // Adding this leaves the biased exponent in the lowest bits.
    const Real biased = whole + static_cast<Scalar>((Whole{1} << fraction_bits) + exponent_bias);
    return hn::BitCast(Tag(), hn::ShiftLeft<fraction_bits>(hn::BitCast(WholeTag(), biased.lanes)));
}
FUNCTION Real binary_exponent(Real positive) {
    const Real marker = static_cast<Scalar>(Whole{1} << fraction_bits);
    const auto biased = hn::ShiftRight<fraction_bits>(hn::BitCast(hn::RebindToUnsigned<Tag>(), positive.lanes));
    return Real(hn::Or(hn::BitCast(Tag(), biased), marker.lanes)) - (marker + static_cast<int>(exponent_bias));
}

FUNCTION Vec3 xyz(Quad a) { return {a.x, a.y, a.z}; }
FUNCTION Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
FUNCTION Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
FUNCTION Vec3 operator*(Vec3 a, Vec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
FUNCTION Vec3 operator/(Vec3 a, Vec3 b) { return {a.x / b.x, a.y / b.y, a.z / b.z}; }
FUNCTION Vec3 operator*(Vec3 a, Real b) { return a * Vec3(b); }
FUNCTION Vec3 operator*(Real a, Vec3 b) { return b * a; }
FUNCTION Vec3 operator/(Vec3 a, Real b) { return a * (1 / b); }
FUNCTION Vec3 operator-(Vec3 a) { return {-a.x, -a.y, -a.z}; }
FUNCTION void operator+=(Vec3& a, Vec3 b) { a = a + b; }
FUNCTION void operator-=(Vec3& a, Vec3 b) { a = a - b; }
FUNCTION void operator*=(Vec3& a, Vec3 b) { a = a * b; }
FUNCTION void operator*=(Vec3& a, Real b) { a = a * b; }
FUNCTION Vec3 select(Mask which, Vec3 yes, Vec3 no) {
    return {select(which, yes.x, no.x), select(which, yes.y, no.y), select(which, yes.z, no.z)};
}
FUNCTION Vec3 abs(Vec3 a) { return {abs(a.x), abs(a.y), abs(a.z)}; }
FUNCTION Vec3 min(Vec3 a, Vec3 b) { return {min(a.x, b.x), min(a.y, b.y), min(a.z, b.z)}; }
FUNCTION Vec3 max(Vec3 a, Vec3 b) { return {max(a.x, b.x), max(a.y, b.y), max(a.z, b.z)}; }
FUNCTION Vec3 floor(Vec3 a) { return {floor(a.x), floor(a.y), floor(a.z)}; }
FUNCTION Vec3 mix(Vec3 a, Vec3 b, Real share) { return a + (b - a) * share; }
FUNCTION Real dot(Vec3 a, Vec3 b) { return fma(a.z, b.z, fma(a.y, b.y, a.x * b.x)); }
FUNCTION Vec3 cross(Vec3 a, Vec3 b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }
FUNCTION Real length(Vec3 a) { return sqrt(dot(a, a)); }
FUNCTION Vec3 normalize(Vec3 a) { return a / length(a); }
FUNCTION Real reciprocal(Real a) { return 1 / a; }
FUNCTION Real rough_root(Real a) { return sqrt(a); }
// clang-format on

struct Root {
    Real value;
    Real inverse;
};

FUNCTION Root root_of(Real positive) {
    const Real root = sqrt(positive);
    return {root, 1 / root};
}

#include "fieldloom/optics/shared/elementary.glsl"

}  // namespace twin_lanes or plain_lanes
}  // namespace fieldloom::optics::FIELDLOOM_LANES
