#include <gtest/gtest.h>

#include "fieldloom/evidence/validate.hpp"
#include "fieldloom/room/camera_bridge.hpp"

namespace fieldloom::room {
namespace {

class Cameras : public testing::Test {
protected:
    static CameraFrame frame_at(double room_time_s, bool has_pixels = true) {
        return {.device_time_s = room_time_s + 100,
                .room_time = {room_time_s, room_time_s + 0.25},
                .size = {4, 2},
                .pixels = has_pixels ? std::make_shared<std::vector<std::uint8_t>>(12) : nullptr};
    }

    evidence::Frame mapped(double time_s) const {
        evidence::Frame frame;
        map_cameras(window, {time_s, time_s + 0.125}, frame);
        return frame;
    }

    Window window;
    CameraStream& camera = window.add_camera("left");
};

TEST_F(Cameras, AFrameWithPixelsIsOneTextureAndOneIntent) {
    camera.recalibrate({.id = "left/1", .confidence = 0.75, .lens = {evidence::Lens::Model::pinhole, 900}});
    camera.append(frame_at(0.75));
    const CameraFrame taken = frame_at(1);
    camera.append(taken);
    const evidence::Frame frame = mapped(1);
    ASSERT_EQ(frame.observations.size(), 1);
    ASSERT_EQ(frame.resources.size(), 1);
    ASSERT_EQ(frame.camera_intents.size(), 1);

    const evidence::Observation& seen = frame.observations.front();
    const evidence::CameraImage image = seen.image.value_or(evidence::CameraImage{});
    EXPECT_EQ(seen.sensor, "left");
    EXPECT_EQ(seen.calibration, "left/1");
    EXPECT_EQ(seen.device_time_s, 101);
    EXPECT_EQ(seen.room_time.from_s, 1);
    EXPECT_EQ(seen.provenance.last_sequence, 1);
    EXPECT_EQ(seen.confidence, 0.75);
    EXPECT_EQ(image.size, taken.size);
    EXPECT_EQ(image.stride, 4);
    EXPECT_NE(image.handle, 0);
    EXPECT_EQ(image.lens.focal_px, 900);
    EXPECT_EQ(frame.constraints.at(0).clock_offset_s, -100);

    const evidence::Resource& texture = frame.resources.front();
    EXPECT_TRUE(is_well_formed(texture));
    EXPECT_EQ(static_cast<const void*>(texture.payload.data()), taken.pixels->data());
    EXPECT_EQ(seen.resource, texture.key);
    EXPECT_EQ(frame.camera_intents.front().resource, texture.key);
}

TEST_F(Cameras, AWitnessOfCadenceNeverBecomesAPicture) {
    camera.append(frame_at(0));
    camera.append(frame_at(0.25, false));
    for (const double time_s : {0.0, 0.25}) {  // The older frame has given up its pixels.
        const evidence::Frame frame = mapped(time_s);
        ASSERT_EQ(frame.observations.size(), 1);
        EXPECT_EQ(frame.observations.front().room_time.from_s, time_s);
        EXPECT_EQ(frame.observations.front().resource, "");
        EXPECT_TRUE(frame.resources.empty());
        EXPECT_TRUE(frame.camera_intents.empty());
    }
}

TEST_F(Cameras, NoFrameMeansNoObservation) {
    EXPECT_TRUE(mapped(0).observations.empty());
    for (const double time_s : {0.0, 2.0, 6.0}) camera.append(frame_at(time_s));
    EXPECT_EQ(mapped(2).observations.size(), 1);
    for (const double forgotten_gap_or_future_s : {0.0, 3.0, 6.25}) {
        EXPECT_TRUE(mapped(forgotten_gap_or_future_s).observations.empty());
    }
}

TEST_F(Cameras, AHeldFrameKeepsItsVersion) {
    CameraFrame held = frame_at(0);
    camera.append(held);
    held.room_time.to_s = 2;
    camera.append(held);
    EXPECT_EQ(mapped(1.5).resources.at(0).version, 0);
    camera.append(frame_at(2));
    EXPECT_EQ(mapped(2).resources.at(0).version, 1);
}

}  // namespace
}  // namespace fieldloom::room
