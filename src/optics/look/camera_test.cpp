#include "fieldloom/optics/look/camera.hpp"

#include <gtest/gtest.h>

#include <glm/geometric.hpp>
#include <random>

namespace fieldloom::optics {
namespace {

TEST(CameraPath, PassesItsKeysWithNoJumpInVelocityOrAcceleration) {
    std::mt19937 random(6);
    std::uniform_real_distribution<double> any(-5, 5);
    std::vector<CameraKey> keys;
    for (const double time : {-1.0, 0.5, 0.8, 4.0, 9.0}) {
        keys.push_back(
            {time, {.position = {any(random), any(random), any(random)}, .fov_degrees = 90 + 17 * any(random)}});
    }
    const CameraPath path(keys);
    constexpr double moment = 1e-6;
    for (const auto& [time, camera] : keys) {
        const Camera before = path.at(time - moment);
        const Camera now = path.at(time);
        const Camera after = path.at(time + moment);
        EXPECT_LT(glm::distance(now.position, camera.position), 1e-12);
        EXPECT_NEAR(now.fov_degrees, camera.fov_degrees, 1e-10);
        EXPECT_LT(glm::distance(now.travel, (after.position - before.position) / (2 * moment)), 1e-7);
        EXPECT_LT(glm::distance(after.travel - now.travel, now.travel - before.travel) / moment, 1e-2);
    }
    for (int step = 0; step <= 100; ++step) {
        const double fov_degrees = path.at(path.time_at(step / 100.0)).fov_degrees;
        EXPECT_TRUE(fov_degrees > 0 && fov_degrees < 180);
    }
}

}  // namespace
}  // namespace fieldloom::optics
