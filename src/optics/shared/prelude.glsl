// The shared source is written once, in what C++ and GLSL have in common. This file is the GLSL side of it, and
// lanes/lanes.hpp the C++ side. Define FIELDLOOM_F64 as 1 first for double precision.
//
//   Real, Vec3    A number and a vector for each ray: SIMD lanes in C++, one ray's in GLSL.
//   Mask          What comparing Reals gives. It has &&, ||, != and !, and Mask(true).
//   Scalar, Quad  One and four numbers that all lanes share, as do int and bool. Only these may steer a branch.
//
// So a choice between rays is select(mask, yes, no), and work that few need goes under if (any_lane(mask)). No lane's
// result may depend on another's. Only GLSL cuts && and || short, so nothing with an effect stands on their right. Vec3
// has no swizzles. A literal that f32 cannot hold is EXACT(0.1). Of GLSL's own functions these may be used: abs, min,
// max, floor, mix, dot, cross, length and normalize, and on Reals alone clamp, fract, fma, sqrt and inversesqrt.
// numbers.glsl and elementary.glsl add exponential, sine and their like.
#ifndef FIELDLOOM_PRELUDE
#define FIELDLOOM_PRELUDE
#extension GL_EXT_control_flow_attributes : require

#ifndef FIELDLOOM_F64
#define FIELDLOOM_F64 0
#endif

#define Real Scalar
#define Mask bool

#define FUNCTION
#define LARGE_FUNCTION
#define CONSTANT const
#define IN(Type) Type
#define INOUT(Type) inout Type
#define UNROLLED [[unroll]]

bool any_lane(Mask mask) { return mask; }

#include "numbers.glsl"

#endif
