// Traces batches of rays with every measure. The columns are those of RayBatch, EndBatch and MeasureBatch.
#define FIELDLOOM_WORLD_BINDING 0
#include "../../shared/tracing.glsl"
#include "../../shared/measures.glsl"

layout(local_size_x = 64) in;
layout(binding = 1) readonly buffer Rays { Real rays[]; };
layout(binding = 2) writeonly buffer Ends { Real ends[]; };
layout(push_constant) uniform Batches {
    uint ray_count;
    uint batch_rays;
    uint column;  // These three count numbers.
    uint rays_stride;
    uint ends_stride;
};

uint place;

Real take() {
    place += column;
    return rays[place - column];
}

Vec3 take_vector() {
    Real x = take();
    Real y = take();
    return Vec3(x, y, take());
}

void put(Real number) {
    ends[place] = number;
    place += column;
}

void put(Vec3 vector) {
    put(vector.x);
    put(vector.y);
    put(vector.z);
}

void main() {
    uint ray = gl_GlobalInvocationID.x;
    if (ray >= ray_count) return;
    place = ray / batch_rays * rays_stride + ray % batch_rays;
    Vec3 origin = take_vector();
    Vec3 direction = take_vector();
    Flight flight = launch(origin, direction, take() > 0);
    Vec3 target = take_vector();
    Measures measures = start_measures(flight, direction, target, take());
    while (is_flying(flight)) {
        Leg leg = advance(flight);
        if (leg.moved) measure(measures, leg, flight);
    }

    Ending ending = ending_of(flight);
    place = ray / batch_rays * ends_stride + ray % batch_rays;
    put(has_run_out_of_loops() ? outcome_exhausted : ending.outcome);
    put(ending.object);
    put(ending.position);
    put(ending.direction);
    put(ending.normal);
    put(ending.u);
    put(ending.v);
    put(ending.color);
    put(ending.path_length);
    put(ending.steps);
    put(ending.throats);
    put(ending.portals);
    put(ending.boundaries);
    put(ending.media);
    put(ending.energy);
    put(ending.angular_momentum);
    put(measures.path_length);
    put(measures.travel_time);
    put(measures.bending);
    put(measures.closest_approach);
    put(measures.closest_point);
}
