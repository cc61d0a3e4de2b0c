#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "fieldloom/vision/features.hpp"
#include "fieldloom/vision/studio_test.hpp"

namespace fieldloom::vision {
namespace {

TEST(Features, KeepTheirIdsForAHundredFrames) {
    const studio::Sheet wall{{0, 2, 1}, studio::facing({0.2, -1, 0}), {9, 9}, studio::blotches};
    std::mt19937 random(2);
    FeatureTracker tracker;
    std::map<std::uint32_t, glm::dvec3> visible;
    for (int frame = 0; frame <= 100; ++frame) {
        // A hand-held camera that walks, pans by up to 8 pixels a frame and changes its exposure.
        const double t = frame / 100.0;
        const Camera camera = studio::camera_at({0.3 * t, 0.3 * t, 1},
                                                {0.2 * std::sin(12 * t), 2, 1 + 0.01 * std::sin(90 * t)}, {400, 300});
        tracker.track(
            studio::Picture(camera).draw(wall, 1).expose(random, static_cast<float>(1 + 0.2 * std::sin(5 * t))));
        for (const Feature& feature : frame == 0 ? tracker.features() : std::span<const Feature>()) {
            const glm::dvec2 at = studio::hit(camera, studio::ray_of(camera, feature.pixel), wall).value();
            visible[feature.id] = wall.centre + wall.axes * glm::dvec3(at, 0);
        }
        std::erase_if(visible, [&](const auto& entry) {
            const glm::dvec2 pixel = camera.project(entry.second).value();
            return std::min({pixel.x, pixel.y, 400 - pixel.x, 300 - pixel.y}) < 16;
        });
        if (frame < 100) continue;
        const auto kept = std::ranges::count_if(tracker.features(), [&](const Feature& feature) {
            return visible.contains(feature.id) &&
                   glm::distance(camera.project(visible[feature.id]).value(), glm::dvec2(feature.pixel)) < 3;
        });
        ASSERT_GT(visible.size(), 25);
        RecordProperty("kept", std::to_string(kept) + " of " + std::to_string(visible.size()));
        EXPECT_GE(kept, 0.9 * visible.size());
    }
}

TEST(Lens, AFittedCameraSeesTheSameRays) {
    const Camera camera = studio::camera_at({1, 2, 3}, {0, 0, 0}, {640, 480}, -0.2);
    const glm::dvec3 truth = glm::normalize(studio::ray_of(camera, {100, 50}));
    EXPECT_LT(glm::distance(camera.ray({100, 50}), truth), 1e-5);
    EXPECT_LT(glm::distance(camera.fitted_to({1280, 720}).ray({160 + 150, 75}), truth), 1e-5);
    EXPECT_FALSE(camera.project({2, 4, 6}));
}

TEST(Triangulation, RefusesRaysThatDoNotMeetAhead) {
    const Camera left = studio::camera_at({-1, 0, 0}, {-2, 3, 0});
    const Camera right = studio::camera_at({1, 0, 0}, {2, 3, 0});
    EXPECT_FALSE(triangulate(std::array{Sight{&left, {640, 360}}, Sight{&right, {640, 360}}}));
    EXPECT_FALSE(triangulate(std::array{Sight{&left, {640, 360}}, Sight{&left, {640, 360}}}));
}

}  // namespace
}  // namespace fieldloom::vision
