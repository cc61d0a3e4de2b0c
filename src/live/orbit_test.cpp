#include "fieldloom/live/orbit.hpp"

#include <gtest/gtest.h>

#include <random>

#include "fieldloom/live/controls.hpp"
#include "fieldloom/live/host_documents.hpp"

namespace fieldloom::live {
namespace {

evidence::Claim grid_of(const Orbit& orbit) {
    evidence::Frame frame;
    Grid().state(orbit, 1, frame);
    return frame.claims.at(0);
}

TEST(Orbit, AlwaysLooksAtTheGridsCentreFromAboveTheGround) {
    std::mt19937 random(4);
    std::uniform_real_distribution<float> amount(-1, 1);
    core::Documents documents;
    declare_host_documents(documents);
    for (int move = 0; move < 3000; ++move) {
        Orbit orbit = Orbit::read(documents);
        orbit.turn({amount(random), amount(random)});
        orbit.zoom(20 * amount(random));
        orbit.pan({amount(random) / 50, amount(random) / 50});
        ASSERT_NO_THROW(orbit.write(documents));

        const evidence::Claim grid = grid_of(orbit);
        const glm::vec3 seen = orbit.camera().project(grid.center);
        ASSERT_LT(glm::length(glm::vec2(seen)), 1e-3);
        ASSERT_NEAR(seen.z / orbit.distance, 1, 1e-3);
        ASSERT_NEAR(grid.size.x / orbit.distance, 1.2, 1e-5);
        ASSERT_EQ(grid.center.y, 0);
        ASSERT_GT(orbit.camera().position.y, 0);
    }
}

TEST(Orbit, EachStepOfZoomIsTheSameShare) {
    Orbit near{.distance = 1};
    Orbit far{.distance = 100};
    near.zoom(1);
    far.zoom(1);
    EXPECT_LT(near.distance, 1);
    EXPECT_DOUBLE_EQ(far.distance, 100 * near.distance);
    far.zoom(-1);
    EXPECT_DOUBLE_EQ(far.distance, 100);
}

TEST(Orbit, TheGroundFollowsAPan) {
    for (const double yaw : {0.0, 70.0, -160.0}) {
        Orbit orbit{.target = {3, 0, -2}, .yaw_degrees = yaw, .pitch_degrees = 50};
        const glm::vec3 spot = orbit.target;
        orbit.pan({0.02, -0.01});
        // Perspective bends so short a way by about 1%.
        EXPECT_NEAR(orbit.camera().project(spot).x, 0.02, 4e-4);
        EXPECT_NEAR(orbit.camera().project(spot).y, -0.01, 2e-4);
    }
}

TEST(Controls, AHeldBodyStaysUnderThePointerAndTheCameraStaysPut) {
    core::Documents documents;
    declare_host_documents(documents);
    const glm::vec3 start(2, 1, -1);
    documents.declare({.type = "ball", .fields = {{"position", sdk::to_value(start)}}});
    documents.put("camera", {{"yaw", 40}});
    const evidence::Camera camera = Orbit::read(documents).camera();
    const glm::vec2 size(800, 600);
    const auto pixel_of = [&](glm::vec3 point) { return glm::vec2(camera.project(point)) * size.y + size / 2.0F; };

    Controls controls([&](glm::ivec2) {
        return render::Pick{evidence::field_id("b"), glm::distance(start, camera.position)};
    });
    evidence::Frame frame;
    controls.follow({.documents = documents, .frame = frame, .handles = {{"b", "ball"}}});
    using Kind = InputEvent::Kind;
    const glm::vec2 goal(150, 420);
    controls.apply(
        {.events = {{Kind::move, pixel_of(start)}, {Kind::press}, {Kind::move, goal}, {Kind::release}}, .size = size},
        0.1, documents);
    EXPECT_LT(glm::distance(pixel_of(sdk::to_vector(documents["ball"]["position"])), goal), 0.01);
    EXPECT_EQ(Orbit::read(documents).camera().position, camera.position);
    EXPECT_EQ(documents["settings"]["panel"].text(), "");
}

}  // namespace
}  // namespace fieldloom::live
