// One sample of one pixel, from the camera to its light, for a compute shader. cpu_painter.cpp does the same in
// batches. Define FIELDLOOM_WORLD_BINDING and FIELDLOOM_LOOK_BINDING first.

#include "../../shared/tracing.glsl"
#include "camera.glsl"
#include "../../shared/narrowing.glsl"
#include "fetching.glsl"
#include "shading.glsl"

const bool has_shadows = (look_features & uses_shadows) != 0;

struct Sight {
    Ending ending;
    Shade shade;
    Vec3 radiance;
    bool is_shadow_unfinished;
};

// `bends` is false for a world whose media were taken out, but whose look still has its hole.
Sight see(Lens lens, Real x, Real y, vec2 jitter, Scalar first_throats, Scalar first_portals, bool bends) {
    Aim aim = aim_at(lens, x, y);
    Sight sight;
    sight.is_shadow_unfinished = false;
    // A loop, so that the kernel holds the tracer once.
    [[dont_unroll]] for (int trip = 0; trip < (has_shadows ? 2 : 1); ++trip) {
        Ending ending = narrowed(trace_ray(lens.position.xyz, aim.direction, aim.is_bound));
        Vec3 direction = Vec3(aim.direction);
        if (trip == 1) {
            sight.shade.sunlight *= sunshine(ending.outcome, ending.direction, direction);
            sight.is_shadow_unfinished = ending.outcome == outcome_exhausted;
            break;
        }
        if (!bends) ending.angular_momentum = cross(direction, ending.position - xyz(look_quad(look_hole))).z;
        sight.ending = ending;
        sight.shade = shade_of(ending, Real(aim.frequency), first_throats, first_portals);
        if (!has_shadows || !may_be_shadowed(sight.shade)) break;
        lens.position.xyz = shadow_origin(ending, sight.shade);
        aim.direction = shadow_direction(sight.shade, jitter.x, jitter.y);
    }
    sight.radiance = radiance_of(sight.shade.light + sight.shade.sunlight);
    return sight;
}
