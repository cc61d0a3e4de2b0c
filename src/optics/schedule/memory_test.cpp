#include "fieldloom/optics/schedule/memory.hpp"

#include <gtest/gtest.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <numbers>
#include <thread>

#include "fieldloom/optics/schedule/live_prober.hpp"
#include "fieldloom/optics/schedule/scenes_test.hpp"

namespace fieldloom::optics::schedule {
namespace {

struct Watch {
    explicit Watch(const World& world) { change(world); }

    void change(const World& world) { memory.set_world(std::make_shared<World>(world), nullptr); }
    Seeding look(const Camera& camera = {}, std::size_t rays = 4000, const Stepping& stepping = {}) {
        return memory.observe(sight_of(memory.world(), camera), stepping, rays);
    }
    const SubjectObserver& operator[](std::string_view id) const {
        return *std::ranges::find(memory.observers(), id, [](const auto& observer) { return observer.subject.id; });
    }
    /// Where the centroid is seen, from left to right.
    std::vector<glm::dvec2> images_of(std::string_view id) const {
        std::vector<glm::dvec2> images;
        for (const Probe& probe : (*this)[id].probes) {
            if (probe.anchor == 0 && probe.arrived) images.push_back(probe.screen);
        }
        std::ranges::sort(images, {}, &glm::dvec2::x);
        return images;
    }

    Memory memory;
};

Camera moved_by(double x) {
    return {.position = {x, -1, 0}, .look_at = {x, 0, 0}};
}

const double focal_px = 90 / std::tan(glm::radians(22.5));

TEST(Anchors, MarkEachKindOfSubject) {
    const World world{.media = {{.kind = MediumKind::ellis, .center = {0, 9, 0}, .throat_radius = 2}},
                      .objects = {{.shape = Shape::box, .center = {1, 2, 3}, .size = {2, 4, 6}}},
                      .portals = {{.a = {.center = {5, 0, 0}}, .b = {.center = {-5, 0, 0}}}}};
    const std::vector<Subject> subjects = subjects_of(world);
    const auto points = [&](std::size_t subject, AnchorRole role) {
        std::vector<glm::dvec3> found;
        for (const Anchor& anchor : anchors_of(subjects[subject], world)) {
            if (anchor.role == role) found.push_back(anchor.point);
        }
        return found;
    };
    EXPECT_EQ(points(0, AnchorRole::centroid), std::vector{glm::dvec3(1, 2, 3)});
    ASSERT_EQ(points(0, AnchorRole::corner).size(), 8U);
    EXPECT_LT(distance(points(0, AnchorRole::corner).back(), glm::dvec3(2, 4, 6)), 0.2);
    EXPECT_EQ(points(0, AnchorRole::axis).size(), 12U);
    EXPECT_EQ(points(1, AnchorRole::throat), std::vector{glm::dvec3(0, 9, 0)});
    ASSERT_EQ(points(1, AnchorRole::boundary).size(), 14U);
    for (const glm::dvec3 point : points(1, AnchorRole::boundary))
        EXPECT_NEAR(distance(point, glm::dvec3(0, 9, 0)), 1, 1e-12);
    EXPECT_EQ(points(2, AnchorRole::throat), (std::vector{glm::dvec3(5, 0, 0), glm::dvec3(-5, 0, 0)}));
}

TEST(Probes, SayWhereAStraightRayMeetsItsObject) {
    Watch watch(
        {.objects = {ball("ball", {3, 11, 4}, 1), ball("hidden", {6, 23, 8}, 1), ball("behind", {0, -9, 0}, 1)}});
    watch.look();
    const Probe& probe = watch["ball"].probes.at(0);
    EXPECT_LT(distance(probe.screen, glm::dvec2(160 + focal_px / 4, 90 - focal_px / 3)), 0.01);
    EXPECT_NEAR(probe.end.length, 12, 1e-4);
    EXPECT_NEAR(probe.end.closest_approach, 1, 1e-4);
    EXPECT_EQ(probe.end.object, 0);
    EXPECT_TRUE(std::ranges::count(watch["ball"].tiles, screen.tile_at(26, 2)));
    EXPECT_FALSE(watch["hidden"].probes.empty());
    EXPECT_TRUE(std::ranges::none_of(watch["hidden"].probes, &Probe::arrived));
    EXPECT_TRUE(watch["behind"].probes.empty());
}

TEST(Probes, FindBothImagesBehindABlackHole) {
    constexpr double range = 2000, aside = 60;
    Watch watch({.media = {{.id = "hole", .kind = MediumKind::schwarzschild}},
                 .objects = {ball("star", {aside, range, 0}, 2)},
                 .escape_radius = 3000});
    watch.look({.position = {0, -range, 0}, .fov_degrees = 4});
    // The point lens, with the deflection's second-order term (Keeton and Petters 2005).
    const double source = aside / (2 * range);
    const double einstein = std::sqrt(2 / range);
    const auto image_px = [&](double side) {
        const double weak = (side * source + std::hypot(source, 2 * einstein)) / 2;
        const double angle = weak + 15 * std::numbers::pi / 16 / range / (1 + weak * weak / (einstein * einstein));
        return 160 + side * angle * 90 / std::tan(glm::radians(2.0));
    };
    const auto images = watch.images_of("star");
    ASSERT_GE(images.size(), 2U);  // Between them may be one that went round the hole.
    EXPECT_LT(distance(images.front(), glm::dvec2(image_px(-1), 90)), 1);
    EXPECT_LT(distance(images.back(), glm::dvec2(image_px(1), 90)), 1);
}

TEST(Probes, FindAnImageThroughAPortal) {
    // The ball is 6 in front of the far mouth, and so seems to lie 6 behind the near one.
    Watch watch(
        {.objects = {ball("ball", {0, -36, 0.5}, 0.1)},
         .portals = {{.id = "door", .radius = 1.5, .a = {{0, 5, 0}, {0, -1, 0}}, .b = {{0, -30, 0}, {0, -1, 0}}}}});
    watch.look();
    const auto images = watch.images_of("ball");
    ASSERT_EQ(images.size(), 1U);
    EXPECT_LT(distance(images[0], glm::dvec2(160, 90 - focal_px * 0.5 / 12)), 0.5);
    EXPECT_EQ(watch["ball"].probes[0].end.portals, 1U);
}

TEST(Memory, TenThousandObjectsKeepToTheBudgetOnAnyThreads) {
    World world = still_life();
    for (int i = 0; i < 10'000; ++i)
        world.objects.push_back(ball(std::to_string(i), {i % 100 * 0.2 - 10, 14, (i - i % 100) * 1e-3 - 5}, 0.03));
    const auto seeds_with = [&](int threads) {
        Watch watch(world);
        std::vector<std::pair<std::uint32_t, float>> seeds;
        tbb::task_arena(threads).execute([&] {
            for (const Seed& seed : watch.look({}, 3000).seeds) seeds.emplace_back(seed.tile, seed.risk);
        });
        EXPECT_LE(watch.memory.survey().rays, 3000U);
        EXPECT_GT(watch.memory.survey().rays, 1500U);
        // The next frame's rays go to those that had none.
        const std::size_t probes = watch.memory.survey().probes;
        watch.look({}, 3000);
        EXPECT_EQ(watch.memory.survey().reused_probes, probes);
        EXPECT_GT(watch.memory.survey().probes, probes * 3 / 2);
        return seeds;
    };
    EXPECT_EQ(seeds_with(1), seeds_with(2));
}

TEST(Memory, GivesEachReasonInItsTurn) {
    World world = still_life();
    Watch watch(world);
    const auto expect = [&](Reason reason, std::uint32_t version) {
        EXPECT_EQ(watch["speck"].reason, reason);
        EXPECT_EQ(watch["speck"].cache_version, version);
    };
    watch.look();
    expect(Reason::scene_fingerprint_changed, 1);
    EXPECT_EQ(watch.look().rays, 0U);
    expect(Reason::cache_reused, 1);

    EXPECT_EQ(watch.look(moved_by(0.7)).rays, 0U);
    expect(Reason::camera_moved_slightly, 1);
    EXPECT_LT(watch["speck"].confidence, 0.9);
    Watch fresh(world);
    fresh.look(moved_by(0.7));
    EXPECT_NE(std::ranges::find_first_of(watch["speck"].tiles, fresh["speck"].tiles), watch["speck"].tiles.end());

    watch.look(moved_by(2));
    expect(Reason::camera_moved_significantly, 2);
    EXPECT_EQ(watch["speck"].confidence, 1);

    std::ranges::reverse(world.objects);
    watch.change(world);
    watch.look(moved_by(2));
    expect(Reason::cache_reused, 2);

    world.objects.back().size.x = 3;
    watch.change(world);
    watch.look(moved_by(2));
    expect(Reason::scene_fingerprint_changed, 3);

    watch.memory.profile(default_epsilon);
    ASSERT_TRUE(watch["speck"].precision);
    watch.look(moved_by(2), 4000, {.fixed_step = 0.01});
    expect(Reason::stepper_settings_changed, 4);
    EXPECT_FALSE(watch["speck"].precision);

    watch.look({}, 0, {.fixed_step = 0.01});
    expect(Reason::probe_budget_exhausted, 4);
}

TEST(Memory, RefreshesTheRiskiestAndIgnoresTheStale) {
    World world = still_life();
    Watch watch(world);
    watch.look();
    world.objects[1].radius = 2;
    watch.change(world);
    watch.look({}, 0);
    EXPECT_TRUE(watch["ball"].is_stale());
    EXPECT_LT(watch["speck"].confidence, 1);
    EXPECT_FALSE(watch["speck"].tiles.empty());

    world.media[0].amplitude = 0.03;
    watch.change(world);
    EXPECT_TRUE(watch.look({}, 0).seeds.empty());
    EXPECT_GT(watch.memory.survey().stale_tiles, 0U);

    for (const Seed& seed : watch.look({}, 30).seeds) EXPECT_TRUE(std::ranges::count(watch["speck"].tiles, seed.tile));
    EXPECT_EQ(watch["speck"].reason, Reason::scene_fingerprint_changed);
    EXPECT_EQ(watch["ball"].reason, Reason::probe_budget_exhausted);
}

TEST(LiveProber, AnswersBeforeItsProbesAndLaterWithTheirSeeds) {
    const auto world = std::make_shared<const World>(still_life());
    LiveProber prober;
    std::optional<std::vector<LiveSeed>> seeds = prober.poll(world, {});
    EXPECT_FALSE(seeds);
    for (int tries = 0; !seeds && tries < 60'000; ++tries) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        seeds = prober.poll(world, {});
    }
    const LiveSeed riskiest = seeds.value_or(std::vector<LiveSeed>()).at(0);
    EXPECT_LT(distance(glm::dvec3(riskiest.point), world->objects[2].center), 0.3);
}

TEST(Precision, AThinPlateNeedsFinerStepsThanALargeBall) {
    Watch watch(still_life());
    watch.look();
    watch.memory.profile(default_epsilon);
    ASSERT_TRUE(watch["plate"].precision && watch["ball"].precision);
    const PrecisionProfile& plate = *watch["plate"].precision;
    EXPECT_EQ(watch["ball"].precision->required, 0U);
    EXPECT_GT(plate.required, 0U);
    EXPECT_GT(plate.levels[0].risk, 8 * plate.levels[1].risk);
}

TEST(Precision, EachTermCountsItsOwnFault) {
    const RayEnd right{.outcome = Outcome::hit, .object = 1, .normal = {0, 0, 1}, .length = 5};
    std::array<RayEnd, 8> wrong;
    wrong.fill(right);
    wrong[0].object = 2;
    wrong[1].media = 1;
    wrong[2].portals = 1;
    wrong[3].boundaries = 2;
    wrong[4].length = 5.5;
    wrong[5].normal = {0, std::sin(0.1), std::cos(0.1)};
    wrong[6].closest_point.x = 0.2;
    const RiskTerms sizes{1, 1, 1, 1, 0.25, 0.1, 0.1, 1};
    for (std::size_t fault = 0; fault < wrong.size(); ++fault) {
        const RiskTerms terms = risk_terms(wrong[fault], fault == 7 ? wrong[0] : wrong[fault], right, 2);
        for (std::size_t term = 0; term < terms.size(); ++term) {
            EXPECT_NEAR(terms[term], term == fault ? sizes[term] : 0, 1e-12) << fault << ' ' << risk_term_names[term];
        }
    }
}

}  // namespace
}  // namespace fieldloom::optics::schedule
