// The tracer against closed forms, for what the reference cases leave out. Each test runs in both precisions.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <glm/gtc/matrix_transform.hpp>
#include <numbers>
#include <random>

#include "fieldloom/optics/tracer/cpu_tracer.hpp"

namespace fieldloom::optics {
namespace {

using glm::dvec3;
using std::numbers::pi;

constexpr dvec3 x_axis(1, 0, 0);
constexpr dvec3 y_axis(0, 1, 0);
constexpr dvec3 z_axis(0, 0, 1);

/// Simpson's rule.
template <class Function>
double integral(double from, double to, const Function& function) {
    constexpr int parts = 4000;
    double sum = function(from) + function(to);
    for (int i = 1; i < parts; ++i) sum += (i % 2 == 0 ? 2 : 4) * function(from + (to - from) * i / parts);
    return sum * (to - from) / (3 * parts);
}

/// A closed, lumpy ball round the origin.
std::shared_ptr<TriangleMesh> ball_mesh(std::uint32_t rings) {
    auto mesh = std::make_shared<TriangleMesh>();
    const std::uint32_t around = 2 * rings;
    for (std::uint32_t ring = 0; ring <= rings; ++ring) {
        for (std::uint32_t i = 0; i < around; ++i) {
            const double polar = pi * ring / rings;
            const double turn = 2 * pi * i / around;
            const double across = ring % rings == 0 ? 0 : std::sin(polar) * (1 + 0.1 * std::sin(3 * turn));
            mesh->positions.emplace_back(across * std::cos(turn), across * std::sin(turn), std::cos(polar));
            const std::uint32_t here = ring * around + i;
            const std::uint32_t next = ring * around + (i + 1) % around;
            if (ring < rings)
                mesh->indices.insert(mesh->indices.end(),
                                     {here, here + around, next, next, here + around, next + around});
        }
    }
    return mesh;
}

class Tracing : public testing::TestWithParam<Precision> {
protected:
    /// What the default tolerance promises.
    static double accuracy() { return GetParam() == Precision::f32 ? 1e-4 : 1e-8; }

    std::vector<RayEnd> trace_all(const std::vector<Ray>& rays) const {
        return CpuTracer(world, GetParam()).trace(rays, world.stepping);
    }
    RayEnd trace(dvec3 origin, dvec3 direction) const { return trace_all({{origin, direction}})[0]; }

    double uniform(double low, double high) { return std::uniform_real_distribution(low, high)(random); }
    dvec3 any_direction() {
        std::normal_distribution<double> normal;
        return normalize(dvec3{normal(random), normal(random), normal(random)});
    }
    dvec3 any_across(dvec3 direction) { return normalize(cross(direction, any_direction())); }

    static void expect_at(dvec3 found, dvec3 truth, double scale = 1) {
        EXPECT_LE(distance(found, truth), accuracy() * scale)
            << found.x << ' ' << found.y << ' ' << found.z << " is not " << truth.x << ' ' << truth.y << ' ' << truth.z;
    }

    World world;
    std::mt19937 random{7};
};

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
    // A cubic spline's slope is good to about the cube of its spacing.
    for (std::size_t i = 0; i < rays.size(); ++i) EXPECT_LT(distance(sampled[i].position, exact[i].position), 2.5e-4);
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

TEST_P(Tracing, APortalCarriesARayRigidlyEvenFromWallToWall) {
    world.portals = {{.radius = 1, .a = {{5, 0, 0}, -x_axis}, .b = {{0, 10, 3}, y_axis}}};
    world.objects = {{.shape = Shape::box, .center = {5.5, 0, 0}, .size = {1, 8, 8}},
                     {.shape = Shape::box, .center = {0, 9.5, 3}, .size = {8, 1, 8}},
                     {.shape = Shape::plane, .center = {0, 12, 0}, .normal = y_axis}};
    for (int i = 0; i < 100; ++i) {
        const dvec3 aim(5, uniform(-0.7, 0.7), uniform(-0.7, 0.7));
        const RayEnd end = trace(dvec3(0), aim);
        ASSERT_EQ(end.object, 2);
        EXPECT_EQ(end.portals, 1U);
        expect_at(end.position, {-1.4 * aim.y, 12, 3 + 1.4 * aim.z}, 12);
        EXPECT_NEAR(end.length, 1.4 * length(aim), 7 * accuracy());
        EXPECT_NEAR(end.bending, 0, accuracy());
        expect_at(trace(end.position, -end.direction).direction, -normalize(aim));
    }
    EXPECT_EQ(trace(dvec3(0), {5, 1.01, 0}).object, 0);
}

TEST_P(Tracing, ARayBetweenFacingPortalsRunsOutOfSteps) {
    world.portals = {{.a = {{1, 0, 0}, -x_axis}, .b = {{-1, 0, 0}, x_axis}}};
    world.stepping.max_steps = 50;
    const RayEnd end = trace(dvec3(0), x_axis);
    EXPECT_EQ(end.outcome, Outcome::exhausted);
    EXPECT_EQ(end.portals, 50U);
}

TEST_P(Tracing, ARayThatStartsOnASurfaceLeavesIt) {
    const dvec3 center(0.2, -0.1, 0.3);
    const dvec3 normal = any_direction();
    for (const bool is_bent : {false, true}) {
        if (is_bent) world.media = {{.kind = MediumKind::eigenmode, .radius = 5, .amplitude = 1e-12}};
        for (int i = 0; i < 200; ++i) {
            const dvec3 out = any_direction();
            const dvec3 direction = any_direction();
            world.objects = {{.center = center, .radius = 0.7}};
            const RayEnd end = trace(center + 0.7 * out, direction);
            if (dot(out, direction) > 0) {
                EXPECT_EQ(end.outcome, Outcome::escaped);
            }
            if (dot(out, direction) < -0.05)
                expect_at(end.position, center + 0.7 * (out - 2 * dot(out, direction) * direction));
            world.objects = {{.shape = Shape::plane, .center = center, .normal = normal}};
            EXPECT_EQ(trace(center + 3.0 * any_across(normal), direction).outcome, Outcome::escaped);
        }
    }
    EXPECT_EQ(trace(world.escape_radius * x_axis, x_axis).steps, 0U);
    world.objects.clear();
    expect_at(trace(3 * world.escape_radius * x_axis, -x_axis).position, -world.escape_radius * x_axis, 300);
}

TEST_P(Tracing, ATurnedPlateInALensIsNeverSkipped) {
    const glm::dmat3 turn(glm::rotate(glm::dmat4(1), 1.1, dvec3(3, -1, 2)));
    world.media = {{}};
    world.objects = {
        {.shape = Shape::box, .center = turn * dvec3(0, 0, 0.3), .size = {0.9, 0.9, 1e-5}, .rotation = turn}};
    for (int i = 0; i < 200; ++i) {
        // The ellipse x cos t + v sin t peaks at t = 0, just under or just over the plate.
        const double excess = (i % 2 == 0 ? 1 : -1) * std::pow(10, uniform(-4.3, -2));
        const dvec3 peak(0, 0, 0.3 + excess);
        const dvec3 velocity = any_across(z_axis) * std::sqrt(2 - dot(peak, peak));
        const double t = -0.6;
        const RayEnd end = trace(turn * (peak * std::cos(t) + velocity * std::sin(t)),
                                 turn * (velocity * std::cos(t) - peak * std::sin(t)));
        ASSERT_EQ(end.outcome, excess > 0 ? Outcome::hit : Outcome::escaped) << excess;
        if (excess > 0) expect_at(end.normal, turn * -z_axis);
    }
}

TEST_P(Tracing, NoRayLeaksFromAMeshAndEachEndsOnItsEllipse) {
    const auto mesh = ball_mesh(40);
    world.objects = {{.shape = Shape::mesh, .center = {0.1, 0, 0}, .size = dvec3(0.7), .mesh = mesh}};
    std::vector<Ray> rays;
    for (std::size_t i = 0; i < mesh->indices.size(); i += 5) {
        // At vertices and along edges.
        const dvec3 aim =
            mix(mesh->positions[mesh->indices[i]], mesh->positions[mesh->indices[i / 3 * 3]], i % 2 * 0.5F);
        rays.push_back({{0.1, 0, 0}, aim});
    }
    for (const RayEnd& end : trace_all(rays)) ASSERT_EQ(end.outcome, Outcome::hit);
    world.media = {{}};
    for (Ray& ray : rays) ray = {0.4 * any_direction(), any_direction()};
    const std::vector<RayEnd> ends = trace_all(rays);
    for (std::size_t i = 0; i < rays.size(); ++i) {
        ASSERT_EQ(ends[i].outcome, Outcome::hit);
        const dvec3 start = rays[i].origin;
        const dvec3 velocity = rays[i].direction * std::sqrt(2 - dot(start, start));
        const dvec3 area = cross(start, velocity);
        const double t =
            std::atan2(dot(cross(start, ends[i].position), area), dot(cross(ends[i].position, velocity), area));
        if (length(area) > 0.2) expect_at(ends[i].position, start * std::cos(t) + velocity * std::sin(t));
        EXPECT_GT(dot(ends[i].normal, ends[i].direction), 0);
    }
}

TEST_P(Tracing, TheTreeFindsTheNearestOfTenThousandSpheres) {
    for (int i = 0; i < 10'000; ++i)
        world.objects.push_back({.center = uniform(2, 20) * any_direction(), .radius = 0.15});
    std::vector<Ray> rays(300);
    for (Ray& ray : rays) ray = {any_direction(), any_direction()};
    const std::vector<RayEnd> ends = trace_all(rays);
    for (std::size_t i = 0; i < rays.size(); ++i) {
        std::pair<double, int> nearest(INFINITY, -1);
        for (int k = 0; k < 10'000; ++k) {
            const dvec3 to = world.objects[k].center - rays[i].origin;
            const double along = dot(to, rays[i].direction);
            const double depth = 0.15 * 0.15 - dot(to, to) + along * along;
            if (along > 0 && depth > 0) nearest = std::min(nearest, {along - std::sqrt(depth), k});
        }
        EXPECT_EQ(ends[i].object, nearest.second);
    }
}

TEST_P(Tracing, FixedStepsConvergeAtSecondOrder) {
    world.media = {{.kind = MediumKind::fisheye}};
    const auto error = [&](double step) {
        world.stepping.fixed_step = step;
        // A sum, since each ray's error depends on where in a step it leaves.
        double sum = 0;
        for (int i = 1; i <= 80; ++i) {
            const double turn = 2 * std::asin(i / 100.0);
            sum += distance(trace({-2, i / 100.0, 0}, x_axis).direction, dvec3(std::cos(turn), -std::sin(turn), 0));
        }
        return sum;
    };
    EXPECT_NEAR(std::log2(error(0.1) / error(0.0125)) / 3, 2, 0.25);
}

TEST_P(Tracing, PathsFollowTheRayAndMarkJumps) {
    world = {.media = {{}}, .portals = {{.a = {{2, 0, 0}, -x_axis}, .b = {{0, 5, 0}, y_axis}}}, .escape_radius = 9};
    std::vector<std::vector<PathPoint>> paths;
    const std::vector<Ray> rays{{{-2, 0.6, 0}, x_axis}};
    const RayEnd end = CpuTracer(world, GetParam()).trace(rays, {}, paths)[0];
    const std::vector<PathPoint>& path = paths[0];
    expect_at(path.front().position, rays[0].origin);
    expect_at(path.back().position, end.position, 9);
    EXPECT_EQ(path.back().length, end.length);
    EXPECT_EQ(std::ranges::count(path, true, &PathPoint::follows_jump), 1);
    for (std::size_t i = 1; i < path.size(); ++i) {
        if (path[i].follows_jump) continue;
        EXPECT_LT(distance(path[i].direction, path[i - 1].direction), glm::radians(2.0));
        EXPECT_NEAR(path[i].length - path[i - 1].length, distance(path[i].position, path[i - 1].position), 1e-4);
        const dvec3 point = path[i].position;
        if (length(point) < 1) {
            EXPECT_NEAR(std::hypot(point.y / 0.6, point.x + point.y * 0.8 / 0.6), 1, accuracy());
        }
    }
}

TEST_P(Tracing, AResultDoesNotDependOnItsNeighbours) {
    const auto grid = std::make_shared<IndexGrid>(IndexGrid{{2, 1, 3}, {1, 1.2F, 1.3F, 1.1F, 1.5F, 1.2F}});
    const std::vector<Object> objects{{.shape = Shape::disk, .radius = 6, .inner_radius = 4},
                                      {.center = {0, 4, 3}},
                                      {.shape = Shape::mesh, .center = {0, -3, 2}, .mesh = ball_mesh(8)}};
    const std::vector<World> worlds{
        {.media = {{.kind = MediumKind::kerr, .spin = 0.9}}, .objects = objects},
        {.media = {{.kind = MediumKind::ellis, .throat_radius = 3}}, .objects = objects},
        {.media = {{.radius = 1.5},
                   {.kind = MediumKind::grin_rod, .center = {3, 0, 0}, .n0 = 1.6, .gradient = 0.5, .length = 4},
                   {.kind = MediumKind::volume, .center = {-3, 0, 0}, .size = dvec3(2), .grid = grid},
                   {.kind = MediumKind::eigenmode, .amplitude = 0.1}},
         .objects = objects,
         .portals = {{.a = {{0, 0, -3}, z_axis}, .b = {{0, 2, 1}, x_axis}}}}};
    std::vector<Ray> rays;
    for (int i = 0; i < 300; ++i) {
        const dvec3 origin = 12.0 * any_direction();
        rays.push_back({origin, 4.0 * any_direction() - origin});
    }
    const auto all_of = [](const RayEnd& end) {
        return std::tuple(end.outcome, end.object, end.position, end.direction, end.normal, end.steps, end.travel_time,
                          end.closest_approach);
    };
    for (int set = 0; set <= static_cast<int>(best_instruction_set()); ++set) {
        for (const World& each : worlds) {
            const CpuTracer tracer(each, GetParam(), static_cast<InstructionSet>(set));
            const std::vector<RayEnd> together = tracer.trace(rays, {});
            const std::vector<RayEnd> finest = CpuTracer(each, Precision::f64).trace(rays, {.tolerance = 1e-12});
            for (std::size_t i = 0; i < rays.size(); ++i) {
                ASSERT_TRUE(all_of(together[i]) == all_of(tracer.trace(std::span(&rays[i], 1), {})[0]))
                    << set << ' ' << i;
                ASSERT_EQ(together[i].object, finest[i].object);
                // Some of these rays magnify errors a hundredfold.
                expect_at(together[i].direction, finest[i].direction, 100);
            }
        }
    }
}

}  // namespace
}  // namespace fieldloom::optics
