// bending B...
//
// Prints how far a black hole of mass 1 turns light aimed to miss it by each B, beside Einstein's 4M/b for a weak
// field.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fieldloom/optics/tracer/cpu_tracer.hpp>

namespace optics = fieldloom::optics;

int main(int argc, char** argv) {
    constexpr double far = 1e6;
    optics::World world;
    world.media.push_back({.kind = optics::MediumKind::schwarzschild, .mass = 1});
    world.escape_radius = 2 * far;

    std::vector<optics::Ray> rays;
    for (const char* b : std::span(argv + 1, argv + argc)) {
        rays.push_back({.origin = {-far, std::atof(b), 0}, .direction = {1, 0, 0}});
    }

    const optics::CpuTracer tracer(world, optics::Precision::f64);
    const std::vector<optics::RayEnd> ends = tracer.trace(rays, world.stepping);

    std::puts("b,radians,weak_field");
    for (std::size_t i = 0; i < rays.size(); ++i) {
        const double b = rays[i].origin.y;
        const bool escaped = ends[i].outcome == optics::Outcome::escaped;
        std::printf("%g,%.8f,%.8f\n", b, escaped ? std::atan2(-ends[i].direction.y, ends[i].direction.x) : NAN, 4 / b);
    }
}
