#include "fieldloom/optics/schedule/scheduler.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "fieldloom/optics/schedule/measures.hpp"
#include "fieldloom/optics/schedule/preview.hpp"
#include "fieldloom/optics/schedule/scenes_test.hpp"

namespace fieldloom::optics::schedule {
namespace {

constexpr std::array all_orders{Order::scanline, Order::shuffled, Order::tile, Order::seeded, Order::memory};

struct Studio {
    explicit Studio(World scene) : world(std::make_shared<World>(std::move(scene))) {
        look.finishes.resize(world->objects.size());
        look.sky = {.kind = SkyKind::plain, .color = glm::vec3(0.02F), .horizon_color = glm::vec3(0.02F)};
        painter = make_cpu_painter(*world, look, Precision::f32);
    }

    Walk draw(const Settings& settings) { return Scheduler(world, *painter, settings).draw({}, shot, picture); }

    /// With no scheduler at all.
    Picture plain_picture() const {
        Picture plain(picture.width, picture.height, false);
        Pixels all(plain.radiance.size());
        std::iota(all.begin(), all.end(), 0);
        painter->paint(shot, all, plain);
        return plain;
    }

    std::shared_ptr<World> world;
    Look look;
    std::unique_ptr<Painter> painter;
    Shot shot{sight_of(*world).eye, world->stepping};
    Picture picture{screen.width, screen.height, false};
};

bool same_bits(const Picture& one, const Picture& other) {
    return std::ranges::equal(std::as_bytes(std::span(one.radiance)), std::as_bytes(std::span(other.radiance)));
}

/// Paints white where `is_white` says so, and gives the pixels in their order.
Pixels order_on(const TileGrid& grid, const WalkSetup& setup, const std::function<bool(int, int)>& is_white,
                const std::shared_future<Seeding>& seeding = std::async(std::launch::deferred,
                                                                        [] { return Seeding(); })) {
    std::vector<glm::vec3> light(grid.pixels(), glm::vec3(NAN));
    Pixels order;
    const auto paint = [&](std::span<const std::uint32_t> pixels) {
        for (const std::uint32_t pixel : pixels)
            light[pixel] = glm::vec3(is_white(pixel % grid.width, pixel / grid.width));
        order.insert(order.end(), pixels.begin(), pixels.end());
    };
    walk({grid, light.data()}, setup, paint, seeding);
    return order;
}

TEST(Orders, PaintEveryPixelOnceAtAnySize) {
    for (const TileGrid grid : {TileGrid{1, 1}, {7, 3}, {8, 8}, {9, 17}, {131, 1}, {203, 77}}) {
        Pixels all(grid.pixels());
        std::iota(all.begin(), all.end(), 0);
        for (const Order order : all_orders) {
            Pixels painted =
                order_on(grid, {.order = order, .batch_pixels = 500}, [](int x, int y) { return x * y % 97 < 9; });
            EXPECT_TRUE(std::ranges::equal(std::span(painted).first(grid.tiles()), grid.coarse_pixels()));
            std::ranges::sort(painted);
            EXPECT_EQ(painted, all) << name_of(order) << ' ' << grid.width;
        }
    }
}

TEST(Orders, ABudgetGivesTheStartOfTheWholeOrder) {
    const auto disk = [](int x, int y) { return std::hypot(x - 100, y - 80) < 50; };
    for (const Order order : all_orders) {
        Pixels whole = order_on(screen, {.order = order, .seed = 5, .keeps_order = true}, disk);
        whole.resize(screen.tiles() + (screen.pixels() - screen.tiles()) / 10);
        EXPECT_EQ(order_on(screen, {.order = order, .budget_percent = 10, .seed = 5}, disk), whole) << name_of(order);
    }
    EXPECT_NE(order_on(screen, {.order = Order::shuffled, .seed = 1}, disk),
              order_on(screen, {.order = Order::shuffled, .seed = 2}, disk));
}

TEST(Orders, FollowAWireThatNoCoarseSampleMeetsFromOneSeed) {
    const auto wire = [](int x, int y) { return y == 91 && x > 100 && x < 220; };
    const Pixels order =
        order_on(screen, {.order = Order::seeded, .budget_percent = 2}, wire, std::async(std::launch::deferred, [] {
                     return Seeding{{{screen.tile_at(20, 11), 0.1F}}};
                 }));
    EXPECT_EQ(std::ranges::count_if(order, [&](int pixel) { return wire(pixel % 320, pixel / 320); }), 119);
}

TEST(Preview, IsExactOnASlopeAndLeavesTracedPixels) {
    const TileGrid grid{17, 9};
    std::vector<glm::vec3> picture(grid.pixels(), glm::vec3(-1));
    for (const std::uint32_t pixel : grid.coarse_pixels()) picture[pixel] = glm::vec3(pixel);
    fill_preview(grid, Pixels{3, 40, 17 * 8 + 15}, &picture[0].x);
    for (const int pixel : {3, 40, 17 * 8 + 15}) EXPECT_FLOAT_EQ(picture[pixel].z, pixel);
    EXPECT_EQ(picture[4].x, -1);
}

TEST(Bands, CountLongRunsOfErrorAndNoTrueEdge) {
    const TileGrid grid{100, 10};
    std::vector<std::uint8_t> finished(3 * grid.pixels());
    std::fill_n(finished.begin(), 3 * 500, 200);
    std::vector<std::uint8_t> preview = finished;
    EXPECT_EQ(measure_bands(grid, preview, finished).pixels, 0U);
    std::fill_n(&preview[3 * 310], 3 * 50, 100);  // Half of row 3.
    std::fill_n(&preview[3 * 610], 3 * 16, 100);  // Too short.
    std::fill_n(&preview[3 * 900], 3 * 100, 2);   // Too faint.
    const Bands bands = measure_bands(grid, preview, finished);
    EXPECT_EQ(std::tuple(bands.pixels, bands.rows, bands.widest, bands.by_row_modulo_stride[3]),
              std::tuple(50U, 1U, 50U, 50U));
    EXPECT_DOUBLE_EQ(bands.percent, 5);
    EXPECT_DOUBLE_EQ(bands.score, 0.25 / 10);
}

TEST(ErrorCurve, ChargesTheProbes) {
    std::vector<std::uint8_t> finished(3 * 8);
    finished[3 * 2] = 30;
    finished[3 * 6] = 10;
    const ErrorCurve curve(std::vector<std::uint8_t>(3 * 8), finished, Pixels{1, 2, 3, 4, 5, 6, 7}, 100);
    EXPECT_DOUBLE_EQ(curve.mean_squared_error(), 1000.0 / 24);
    EXPECT_EQ(curve.rays_to_remove(0.9), 102U);
    EXPECT_EQ(curve.rays_to_remove(0.91), 106U);
    EXPECT_DOUBLE_EQ(curve.left_after(101), 1);
    EXPECT_NEAR(curve.left_after(103), 0.1, 1e-12);
}

TEST(Scheduler, GivesThePlainPictureInEveryOrderAndHardCase) {
    World behind = still_life();
    for (Object& object : behind.objects) object.center.y *= -1;
    const World swallowed{.media = {{.id = "hole", .kind = MediumKind::schwarzschild, .center = {0, 30, 0}}},
                          .objects = {ball("inside", {0.2, 30, 0}, 0.5)}};
    for (const World& world : {still_life(), World(), behind, swallowed}) {
        Studio studio(world);
        const Picture plain = studio.plain_picture();
        for (const Settings& settings : {Settings{Order::scanline},
                                         {Order::shuffled},
                                         {Order::tile},
                                         {Order::seeded},
                                         {.order = Order::memory, .probe_budget = 0},
                                         {.order = Order::memory, .paints_ahead = true}}) {
            std::ranges::fill(studio.picture.radiance, glm::vec3(-1));
            studio.draw(settings);
            EXPECT_TRUE(same_bits(studio.picture, plain)) << name_of(settings.order);
        }
    }
}

TEST(Scheduler, PaintingAheadChangesNothingInTheWalk) {
    Studio studio(still_life());
    const Walk ahead = studio.draw({.order = Order::seeded, .keeps_order = true, .paints_ahead = true});
    std::ranges::fill(studio.picture.radiance, glm::vec3(NAN));
    const Walk in_waves = studio.draw({.order = Order::seeded, .keeps_order = true});
    EXPECT_GT(ahead.tiles_raised_by_probes, 0U);
    EXPECT_EQ(ahead.order, in_waves.order);
    EXPECT_EQ(ahead.risks, in_waves.risks);
}

TEST(Scheduler, APoisonedCacheChangesTheOrderAndNotThePicture) {
    Studio studio(still_life());
    Scheduler scheduler(studio.world, *studio.painter, {.order = Order::memory, .keeps_order = true});
    const Walk clean = scheduler.draw({}, studio.shot, studio.picture);
    const Picture plain = studio.plain_picture();
    for (std::uint64_t seed = 0; seed < 3; ++seed) {
        scheduler.memory().poison(seed);
        std::ranges::fill(studio.picture.radiance, glm::vec3(-1));
        EXPECT_NE(scheduler.draw({}, studio.shot, studio.picture).order, clean.order);
        EXPECT_TRUE(same_bits(studio.picture, plain));
    }
}

TEST(Scheduler, OnlyProbesFindWhatTheCoarsePassMisses) {
    // Specks of 2 pixels, which the field moves from where straight light would show them.
    World world{
        .media = {{.id = "field", .kind = MediumKind::eigenmode, .center = {0, 4, 0}, .radius = 3, .amplitude = 0.1}}};
    for (int i = 0; i < 6; ++i)
        world.objects.push_back(ball(std::to_string(i), {1.1 * i - 3, 12, 2.5 - 0.9 * i}, 0.06));
    Studio studio(world);
    const Picture plain = studio.plain_picture();
    const auto specks_missed = [&](std::size_t probe_budget) {
        const Walk walk = studio.draw({.order = Order::seeded, .budget_percent = 8, .probe_budget = probe_budget});
        return std::ranges::count_if(walk.untraced,
                                     [&](std::uint32_t pixel) { return plain.radiance[pixel] != plain.radiance[0]; });
    };
    EXPECT_EQ(specks_missed(1000), 0);
    EXPECT_GT(specks_missed(0), 10);
}

}  // namespace
}  // namespace fieldloom::optics::schedule
