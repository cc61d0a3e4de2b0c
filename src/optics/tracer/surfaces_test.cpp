// Portals, hits, paths and lanes.

#include <algorithm>
#include <cmath>
#include <glm/gtc/matrix_transform.hpp>

#include "fieldloom/optics/tracer/tracing_test.hpp"

namespace fieldloom::optics {
namespace {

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
