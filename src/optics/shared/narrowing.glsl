// What follows this file in a shader is in f32, whatever the precision of the tracer before it. Shading needs no more,
// and in f64 it would cost most of what tracing does. narrowed() carries a ray's Ending across.
#if FIELDLOOM_F64

#undef FIELDLOOM_F64
#undef Scalar
#undef Vec3
#undef Quad
#undef EXACT
#define FIELDLOOM_F64 0
#define Root SingleRoot
#include "numbers.glsl"

#define Ending SingleEnding
#include "ending.glsl"
#undef Ending

SingleEnding narrowed(Ending wide) {
    return SingleEnding(Real(wide.outcome), Real(wide.object), Vec3(wide.position), Vec3(wide.direction),
                        Vec3(wide.normal), Real(wide.u), Real(wide.v), Vec3(wide.color), Real(wide.path_length),
                        Real(wide.steps), Real(wide.throats), Real(wide.portals), Real(wide.boundaries),
                        Real(wide.media), Real(wide.energy), Real(wide.angular_momentum));
}
#define Ending SingleEnding

#else

Ending narrowed(Ending ending) {
    return ending;
}

#endif
