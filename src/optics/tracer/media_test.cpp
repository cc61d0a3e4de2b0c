// Each medium against closed forms.

#include <algorithm>
#include <cmath>
#include <glm/gtc/matrix_transform.hpp>

#include "fieldloom/optics/tracer/tracing_test.hpp"

namespace fieldloom::optics {
namespace {

/// Simpson's rule.
template <class Function>
double integral(double from, double to, const Function& function) {
    constexpr int parts = 4000;
    double sum = function(from) + function(to);
    for (int i = 1; i < parts; ++i) sum += (i % 2 == 0 ? 2 : 4) * function(from + (to - from) * i / parts);
    return sum * (to - from) / (3 * parts);
}

INSTANTIATE_TEST_SUITE_P(Precisions, Tracing, testing::Values(Precision::f32, Precision::f64));

TEST_P(Tracing, ALuneburgLensFocusesAtAnyPlaceAndScale) {
    for (const double radius : {1e-6, 0.37, 2500.0, 1e9}) {
        const dvec3 center = 3 * radius * any_direction();
        const dvec3 beam = any_direction();
        world = {.media = {{.center = center, .radius = radius}},
                 .objects = {{.shape = Shape::plane, .center = center + radius * beam, .normal = beam}},
                 .escape_radius = 100 * radius};
        for (int i = 0; i < 40; ++i) {
            const double height = i == 0 ? 0 : uniform(0, 0.99);
            const dvec3 side = any_across(beam);
            const RayEnd end = trace(center + radius * (height * side - 2.0 * beam), beam);
            ASSERT_EQ(end.outcome, Outcome::hit);
            expect_at(end.position, center + radius * beam, radius);
            expect_at(end.direction, std::sqrt(1 - height * height) * beam - height * side);
            // Fermat: all rays of the beam take the same time.
            EXPECT_NEAR(end.travel_time / radius, 2 + pi / 2, accuracy());
            EXPECT_NEAR(end.bending, std::asin(height), accuracy());
            EXPECT_NEAR(end.closest_approach / radius, height / std::sqrt(1 + std::sqrt(1 - height * height)),
                        accuracy());
        }
    }
}

TEST_P(Tracing, TwoTouchingLensesTurnABeamOver) {
    world.media = {{.center = {-1, 2, 0}}, {.center = {2, 2, 0}, .radius = 2}};
    world.objects = {{.shape = Shape::plane, .center = {7, 0, 0}, .normal = x_axis}};
    for (int i = 0; i < 100; ++i) {
        const dvec3 offset = (i == 0 ? 0 : uniform(0, 0.9)) * any_across(x_axis);
        const RayEnd end = trace(dvec3(-4, 2, 0) + offset, x_axis);
        expect_at(end.position, dvec3(7, 2, 0) - 2.0 * offset, 7);
        expect_at(end.direction, x_axis);
        EXPECT_EQ(end.media, 3U);
    }
}

TEST_P(Tracing, RaysMayStartAtTheCentreOrOnTheRimOfALens) {
    world.escape_radius = 4;
    for (const MediumKind kind :
         {MediumKind::luneburg, MediumKind::fisheye, MediumKind::power_law, MediumKind::eigenmode}) {
        world.media = {{.kind = kind, .radius = 0.9, .n0 = 1.5, .delta = -0.3, .exponent = 1, .amplitude = 0.1}};
        const dvec3 direction = any_direction();
        expect_at(trace(dvec3(0), direction).position, 4.0 * direction, 4);
        expect_at(trace(-3.0 * x_axis, x_axis).position, 4.0 * x_axis, 4);
    }
    world.media = {{.kind = MediumKind::fisheye}};
    for (int i = 0; i < 200; ++i) {
        const dvec3 rim = any_direction();
        const dvec3 direction = any_direction();
        if (std::abs(dot(direction, rim)) < 0.1) continue;
        const RayEnd end = trace(rim, direction);
        expect_at(end.direction, dot(direction, rim) > 0 ? direction : 2 * dot(direction, rim) * rim - direction);
    }
}

TEST_P(Tracing, ARayThatStartsAlongTheRimOfALensIsNotHeldThere) {
    for (const MediumKind kind : {MediumKind::luneburg, MediumKind::fisheye}) {
        world.media = {{.kind = kind}};
        std::vector<Ray> rays;
        for (int i = 0; i < 1000; ++i) {
            const dvec3 rim = any_direction();
            rays.push_back({rim, any_across(rim) - std::pow(10, uniform(-17, -3)) * rim});
        }
        for (const RayEnd& end : trace_all(rays)) {
            ASSERT_EQ(end.outcome, Outcome::escaped);
            ASSERT_LT(end.bending, 3 * pi);
        }
    }
}

TEST_P(Tracing, RaysThatGrazeALensNeverStayUnderItsLaw) {
    for (const MediumKind kind : {MediumKind::luneburg, MediumKind::fisheye, MediumKind::power_law}) {
        world.media = {{.kind = kind, .center = {0.3, 0, 0}, .n0 = 1.5}};
        std::vector<Ray> rays;
        for (int i = 0; i < 3000; ++i) {
            const dvec3 beam = any_direction();
            const double height = 1 + (i % 2 == 0 ? 1 : -1) * std::pow(10, uniform(-17, -3));
            rays.push_back({dvec3(0.3, 0, 0) + height * any_across(beam) - 3.0 * beam, beam});
        }
        const std::vector<RayEnd> ends = trace_all(rays);
        for (std::size_t i = 0; i < rays.size(); ++i) {
            ASSERT_EQ(ends[i].outcome, Outcome::escaped);
            // About the centre of a round medium, angular momentum is kept.
            ASSERT_NEAR(length(cross(ends[i].position - dvec3(0.3, 0, 0), ends[i].direction)), 1, 2e-3);
        }
    }
}

TEST_P(Tracing, AGlassBallFollowsSnell) {
    world.media = {{.kind = MediumKind::power_law, .radius = 2, .n0 = 1.5}};
    for (const double height : {0.0, 0.3, 0.8, 0.99}) {
        const double turn = 2 * (std::asin(height) - std::asin(height / 1.5));
        const RayEnd end = trace({-5, 2 * height, 0}, x_axis);
        expect_at(end.direction, {std::cos(turn), -std::sin(turn), 0});
        EXPECT_NEAR(end.bending, turn, accuracy());
        EXPECT_EQ(end.boundaries, 2U);
    }
}

TEST_P(Tracing, AFibreGuidesLightByTotalReflectionAlsoAcrossAJoint) {
    const glm::dmat3 turn(glm::rotate(glm::dmat4(1), 0.7, dvec3(1, 2, 3)));
    const dvec3 axis = turn * z_axis;
    const Medium half{.kind = MediumKind::grin_rod, .radius = 0.5, .n0 = 1.5, .length = 5, .axis = axis};
    world.media = {half, half};
    world.media[0].center = 2.5 * axis;
    world.media[1].center = 7.5 * axis;
    // It starts on the end face, which counts as outside, and crosses 6.3 diameters.
    const double sine = 0.8;
    const RayEnd end = trace(dvec3(0), turn * dvec3(sine, 0, 0.6));
    const dvec3 exit(10 * std::tan(std::asin(sine / 1.5)) - 6, 0, 10);
    EXPECT_EQ(end.boundaries, 6U + 3);
    expect_at(end.direction, turn * dvec3(sine, 0, 0.6));
    expect_at(cross(end.position - turn * exit, end.direction), dvec3(0), 10);
}

TEST_P(Tracing, ABubbleReflectsFromOutsidePastTheCriticalAngle) {
    world.media = {{.kind = MediumKind::power_law, .n0 = 0.75}};
    const double turn = pi - 2 * std::asin(0.8);
    const RayEnd end = trace({-5, 0.8, 0}, x_axis);
    expect_at(end.direction, {std::cos(turn), std::sin(turn), 0});
    EXPECT_EQ(end.media, 0U);
}

TEST_P(Tracing, APowerLawBendsAsItsConformalMapSays) {
    // In n = r^p, rays are straight in z^(p + 1).
    for (const double exponent : {-0.5, 0.7, 2.0}) {
        world.media = {{.kind = MediumKind::power_law, .radius = 3, .n0 = 0, .delta = 1, .exponent = exponent}};
        for (const double height : {0.2, 0.6, 0.9}) {
            const double turn = 2 * std::acos(height) * (1 / (exponent + 1) - 1);
            const RayEnd end = trace({-5, 3 * height, 0}, x_axis);
            expect_at(end.direction, {std::cos(turn), -std::sin(turn), 0});
            EXPECT_NEAR(end.closest_approach, 3 * std::pow(height, 1 / (exponent + 1)), 3 * accuracy());
        }
    }
    world.media[0].exponent = -1;
    EXPECT_EQ(trace({-5, 1, 0}, x_axis).outcome, Outcome::absorbed);
    EXPECT_EQ(trace({-5, 0, 0}, x_axis).outcome, Outcome::absorbed);
}

TEST_P(Tracing, ASampledGradientGivesACatenary) {
    // n = 1.5 + z / 16, which floats hold exactly, on grids of several shapes and along each axis.
    for (const glm::ivec3 shape : {glm::ivec3(1, 1, 2), glm::ivec3(5, 1, 9), glm::ivec3(4, 7, 17)}) {
        for (int rising = 0; rising < 3; ++rising) {
            const auto rolled = [&](auto v) {
                return decltype(v)(v[(5 - rising) % 3], v[(6 - rising) % 3], v[(7 - rising) % 3]);
            };
            auto grid = std::make_shared<IndexGrid>(IndexGrid{rolled(shape), {}});
            const glm::ivec3 extent = grid->extent;
            for (int i = 0; i < extent.x * extent.y * extent.z; ++i) {
                const int layer = glm::ivec3(i % extent.x, i / extent.x % extent.y, i / extent.x / extent.y)[rising];
                grid->values.push_back(1.25F + 0.5F * static_cast<float>(layer) / static_cast<float>(shape.z - 1));
            }
            world.media = {{.kind = MediumKind::volume, .size = rolled(dvec3(20, 20, 8)), .grid = grid}};
            world.objects = {{.shape = Shape::plane, .center = rolled(9.0 * x_axis), .normal = rolled(x_axis)}};
            const RayEnd end = trace(dvec3(0), rolled(x_axis));
            expect_at(end.position, rolled(dvec3(9, 0, 24 * (std::cosh(9.0 / 24) - 1))), 9);
        }
    }
}

TEST_P(Tracing, ASampledLensActsLikeItsLaw) {
    constexpr int side = 33;
    auto grid = std::make_shared<IndexGrid>(IndexGrid{glm::ivec3(side), {}});
    for (int i = 0; i < side * side * side; ++i) {
        const dvec3 point = dvec3(i % side, i / side % side, i / side / side) / 16.0 - 1.0;
        grid->values.push_back(static_cast<float>(2 / (1 + dot(point, point))));
    }
    world.objects = {{.radius = 0.8}};
    std::vector<Ray> rays(50);
    for (Ray& ray : rays) ray = {0.5 * any_direction(), any_direction()};
    world.media = {{.kind = MediumKind::fisheye}};
    const std::vector<RayEnd> exact = trace_all(rays);
    world.media = {{.kind = MediumKind::volume, .size = dvec3(2), .grid = grid}};
    const std::vector<RayEnd> sampled = trace_all(rays);
    const std::vector<RayEnd> finest = CpuTracer(world, Precision::f64).trace(rays, {.tolerance = 1e-13});
    for (std::size_t i = 0; i < rays.size(); ++i) expect_at(sampled[i].position, finest[i].position);
    // A cubic spline's slope is good to about the cube of its spacing.
    for (std::size_t i = 0; i < rays.size(); ++i) EXPECT_LT(distance(sampled[i].position, exact[i].position), 2.5e-4);
}

TEST_P(Tracing, RoughLayersKeepSnellsInvariantInAStepOrTwoEach) {
    constexpr int layers = 65;
    auto grid = std::make_shared<IndexGrid>(IndexGrid{{1, 1, layers}, {}});
    for (int i = 0; i < layers; ++i) grid->values.push_back(static_cast<float>(1.2 + 0.003 * i + uniform(0, 1e-4)));
    world.media = {{.kind = MediumKind::volume, .size = {20, 20, 2}, .grid = grid}};
    for (int i = 0; i < 50; ++i) {
        // Whatever the layers, a ray leaves a slab as it came.
        const dvec3 direction = normalize(dvec3(uniform(-1, 1), uniform(-1, 1), i % 2 == 0 ? 1 : -1));
        const RayEnd end = trace(-4.0 * direction, direction);
        expect_at(end.direction, direction);
        EXPECT_LT(end.steps, 2U * layers);
    }
}

TEST_P(Tracing, AnEigenmodeKeepsBouguersInvariant) {
    for (const double depth : {0.0, 2.0, -3.0}) {
        const Medium field{.kind = MediumKind::eigenmode,
                           .center = {1, 0, 0},
                           .radius = 2,
                           .amplitude = 0.05,
                           .depth = depth,
                           .phase = 1};
        const double m = std::max(0.0, 1 + depth * std::sin(1.0));
        const double clamped_to = std::max(std::log(m), 0.0);
        const auto index = [&](double r) {
            const auto slope = [&](double at) { return std::clamp(m * std::exp(-at), 0.0, 1.0); };
            const double bend = std::max(r, clamped_to);
            return std::exp(0.05 * (bend - r + integral(bend, 8, slope)));
        };
        for (const double height : {0.5, 3.0, 7.9}) {
            world.media = {field};
            const RayEnd end = trace({-20, height, 0}, x_axis);
            EXPECT_NEAR(index(end.closest_approach) * end.closest_approach, height, accuracy() * 8);
            // Two at one place multiply their indices.
            world.media = {field, field};
            world.media[0].amplitude = 0.02;
            world.media[1].amplitude = 0.03;
            expect_at(trace({-20, height, 0}, x_axis).direction, end.direction);
        }
        EXPECT_EQ(trace({-20, 8.01, 0}, x_axis).direction, x_axis);
        world.media = {field, {.center = field.center}};
        const double r = trace({-20, 0.5, 0}, x_axis).closest_approach;
        EXPECT_NEAR(index(r) * std::sqrt(2 - r * r) * r, 0.5, accuracy());
    }
}

TEST_P(Tracing, AHoleOfAnyMassAndPlaceBendsByDarwinsAngle) {
    for (const double mass : {1e-3, 2.5, 4e6}) {
        const dvec3 center = 7 * mass * any_direction();
        world = {.media = {{.kind = MediumKind::schwarzschild, .center = center, .mass = mass}},
                 .objects = {{.center = center, .radius = 500 * mass}},
                 .escape_radius = 1000 * mass};
        for (const double least : {4.0, 10.0, 100.0}) {
            // From the periapsis out to 500 M, with u = (1 − s²) / least.
            const double angle = integral(0, std::sqrt(1 - least / 500), [&](double s) {
                const double u = 1 - s * s;
                return 2 / std::sqrt(1 + u - 2 / least * (1 + u + u * u));
            });
            const dvec3 out = any_direction();
            const dvec3 along = any_across(out);
            const RayEnd end = trace(center + mass * least * out, along);
            expect_at((end.position - center) / (500 * mass), std::cos(angle) * out + std::sin(angle) * along);
            EXPECT_NEAR(end.angular_momentum / end.energy / mass,
                        -least / std::sqrt(1 - 2 / least) * cross(out, along).z, least * accuracy());
        }
    }
}

TEST_P(Tracing, RadialRaysReachTheHorizonOrEscapeOnTime) {
    for (const double spin : {0.0, 0.9, 1.0}) {
        world.media = {{.kind = MediumKind::kerr, .mass = 2, .spin = spin}};
        const double horizon = 2 * (1 + std::sqrt(1 - spin * spin));
        const RayEnd falling = trace(50.0 * z_axis, -z_axis);
        EXPECT_EQ(falling.outcome, Outcome::absorbed);
        expect_at(falling.position, horizon * z_axis);
        EXPECT_NEAR(falling.travel_time, 50 - horizon, 50 * accuracy());
        const RayEnd rising = trace(10.0 * z_axis, z_axis);
        expect_at(rising.position, 100.0 * z_axis, 100);
        const double time = integral(10, 100, [&](double r) { return 1 + 8 * r / (r * r - 4 * r + 4 * spin * spin); });
        EXPECT_NEAR(rising.travel_time, time, 100 * accuracy());
    }
}

TEST_P(Tracing, KerrsPhotonOrbitsPartCaptureFromEscape) {
    constexpr double mass = 3;
    const dvec3 center(5, -4, 2);
    for (const double spin : {-0.6, 0.95}) {
        world = {.media = {{.kind = MediumKind::kerr, .center = center, .mass = mass, .spin = spin}},
                 .escape_radius = 3000};
        std::vector<Ray> rays;
        for (int i = -400; i <= 400; ++i) rays.push_back({center + 900.0 * x_axis, {-900, mass * i / 50, 0}});
        // Bardeen's critical angular momenta in the equator, with and against the spin.
        const double highest = -spin + 6 * std::cos(std::acos(-spin) / 3);
        const double lowest = -spin - 6 * std::cos(std::acos(spin) / 3);
        for (const RayEnd& end : trace_all(rays)) {
            const double momentum = end.angular_momentum / end.energy / mass;
            EXPECT_EQ(end.outcome, momentum > lowest && momentum < highest ? Outcome::absorbed : Outcome::escaped)
                << momentum;
        }
    }
}

TEST_P(Tracing, AWormholeHasTwoSides) {
    const dvec3 center(1, 2, 3);
    world.media = {{.kind = MediumKind::ellis, .center = center, .throat_radius = 2}};
    world.objects = {{.center = center, .radius = 9, .side = Side::far}, {.center = center, .radius = 20}};
    const dvec3 out = any_direction();
    const RayEnd through = trace(center + 10.0 * out, -out);
    EXPECT_EQ(through.object, 0);
    EXPECT_EQ(through.throats, 1U);
    expect_at(through.position, center + 9.0 * out, 9);
    EXPECT_NEAR(through.travel_time, (10 - 1.0 / 10) + (9 - 1.0 / 9), 20 * accuracy());
    EXPECT_EQ(trace(center + 5.0 * out, out).object, 1);
    EXPECT_EQ(trace(center + out, -out).object, 0);
    EXPECT_EQ(trace(center + out, out).object, 1);
    // Rays at the critical impact parameter skim the throat for many turns, and may end on either side.
    std::vector<Ray> rays;
    for (int i = 0; i < 500; ++i) {
        const double sine = 2 / 5.2 * (1 + uniform(-1, 1) * std::pow(10, uniform(-16, -5)));
        rays.push_back({center + 5.0 * out, sine * any_across(out) - std::sqrt(1 - sine * sine) * out});
    }
    for (const RayEnd& end : trace_all(rays)) ASSERT_EQ(end.object, end.throats % 2 == 1 ? 0 : 1);
}

}  // namespace
}  // namespace fieldloom::optics
