// The parts of this layer that only a live room uses.
#include <gtest/gtest.h>

#include <algorithm>

#include "fieldloom/evidence/offers.hpp"
#include "fieldloom/evidence/plan.hpp"
#include "fieldloom/room/bridge.hpp"
#include "fieldloom/room/camera_bridge.hpp"
#include "fieldloom/room/live_director.hpp"
#include "fieldloom/room/timing_bridge.hpp"

namespace fieldloom::room {
namespace {

/// Two talkers with a camera each, and a wide one.
struct Studio {
    /// Plays until that time, and gives the camera that is then on.
    std::optional<std::size_t> play(double until_s, const std::vector<bool>& talking,
                                    const std::vector<bool>& recording = {true, true, true}) {
        std::optional<std::size_t> camera;
        for (; frame < until_s * 50; ++frame) camera = director.direct({frame / 50.0, talking, recording}, pairing);
        return camera;
    }

    Pairing pairing{{{0, 0}, {1, 1}}, 2};
    LiveDirector director;
    int frame = 0;
};

TEST(LiveDirector, FollowsTurnsButNotInterjections) {
    Studio studio;
    EXPECT_EQ(studio.play(3, {false, false}), 2U);
    EXPECT_EQ(studio.play(6, {true, false}), 0U);
    EXPECT_NEAR(studio.director.cuts().back().start_s, 3.5, 0.03);
    studio.play(6.3, {false, true});
    studio.play(9, {true, false});
    EXPECT_EQ(studio.director.cuts().size(), 2U);
    EXPECT_EQ(studio.play(12, {true, true}), 2U);
    EXPECT_EQ(studio.director.cuts().back().reason, CutReason::crosstalk);
    EXPECT_EQ(studio.play(15, {false, true}), 1U);
    EXPECT_EQ(studio.play(20, {false, false}), 1U);
}

TEST(LiveDirector, KeepsShotsBetweenTheirShortestAndLongest) {
    Studio studio;
    for (int turn = 1; turn < 20; ++turn) studio.play(1.1 * turn, {turn % 2 == 0, turn % 2 == 1});
    studio.play(200, {true, false});
    const std::vector<Cut>& cuts = studio.director.cuts();
    EXPECT_EQ(std::ranges::count(cuts, CutReason::variety, &Cut::reason), 2);
    for (const Cut& cut : std::span(cuts).first(cuts.size() - 1)) {
        EXPECT_GE(cut.end_s - cut.start_s, 2);
        EXPECT_LE(cut.end_s - cut.start_s, 60.03);
    }
}

TEST(LiveDirector, LeavesACameraThatStopsAndObeysKeysAtOnce) {
    Studio studio;
    EXPECT_EQ(studio.play(3, {true, false}), 0U);
    EXPECT_EQ(studio.play(3.02, {true, false}, {false, true, true}), 2U);
    EXPECT_EQ(studio.play(3.04, {true, false}, {false, false, false}), std::nullopt);
    studio.director.take(1);
    EXPECT_EQ(studio.play(3.06, {true, false}), 1U);
    EXPECT_EQ(studio.play(100, {true, false}), 1U);
    EXPECT_EQ(studio.play(101, {true, false}, {true, false, true}), 0U);
    studio.director.take(std::nullopt);
    EXPECT_EQ(studio.play(101.02, {true, false}), std::nullopt);
    studio.director.release();
    EXPECT_EQ(studio.play(101.04, {true, false}), 0U);
}

TEST(CameraStream, KeepsPacketsForTheWindowAndRawOnesOnlyUntilShown) {
    for (const char* codec : {"h264", "rawvideo"}) {
        CameraStream stream("camera", 5);
        const auto format = std::make_shared<VideoFormat>(VideoFormat{codec});
        for (int frame = 0; frame < 1000; ++frame) {
            stream.keep({.format = format, .bytes = {1, 2, 3}, .arrival_s = frame / 32.0}, frame / 32.0,
                        frame / 32.0 - 0.5);
        }
        EXPECT_EQ(stream.packets().size(), 161U);
        const auto held =
            std::ranges::count_if(stream.packets(), [](const auto& kept) { return !kept.packet.bytes.empty(); });
        EXPECT_EQ(held, format->codec == "h264" ? 161 : 23);
    }
}

TEST(TimingBridge, ConstraintsPlanAsDebugOverlaysAndAWitnessStaysAnObservation) {
    using enum evidence::ConstraintKind;
    Window window;
    const std::vector<float> sound(48000, 0.25F);
    for (const auto kind : {passive, loopback, bioacoustic, network}) {
        const Calibration calibration{.id = "c", .drift_ppm = 7, .confidence = 0.5, .kind = kind};
        window.add_stream({.id = std::to_string(window.streams().size()), .calibration = calibration})
            .append({10, 0}, sound);
    }
    window.add_stream({.id = "unplugged"});
    const auto pixels = std::make_shared<std::vector<std::uint8_t>>(6);
    for (const char* name : {"seen", "witness"}) {
        CameraStream& camera = window.add_camera(name);
        camera.recalibrate({.id = "c", .kind = visual});
        camera.append({.room_time = {0, 1}, .size = {2, 2}, .pixels = camera.id() == "seen" ? pixels : nullptr});
    }
    evidence::Frame frame{.time_s = 0.5};
    Bridge bridge(window, {});
    bridge.map(15, frame);
    map_cameras(window, {0.5, 0.53}, frame);
    const std::size_t payloads = frame.resources.size();
    TimingBridge timing;
    timing.map({{0, 0, 0}, {1, 1, 1}}, frame);

    std::vector<evidence::ConstraintKind> kinds;
    for (const auto& constraint : frame.constraints) kinds.push_back(constraint.kind);
    EXPECT_EQ(kinds, (std::vector{passive, loopback, bioacoustic, network, visual, visual}));
    EXPECT_EQ(frame.observations.size(), 6U);
    for (const evidence::Resource& resource : std::span(frame.resources).subspan(payloads))
        EXPECT_EQ(resource.payload.size(), 16U);
    const auto* numbers = reinterpret_cast<const float*>(frame.resources[payloads].payload.data());
    EXPECT_EQ(std::vector(numbers, numbers + 4), (std::vector<float>{-10, 7, 0, 0.5}));

    evidence::Planner planner;
    EXPECT_TRUE(planner.plan(frame, evidence::PurposeFilter{}, evidence::built_in_offers).packets.empty());
    const evidence::PurposeFilter debug{static_cast<std::uint8_t>(evidence::Purpose::debug)};
    const evidence::Plan& plan = planner.plan(frame, debug, evidence::built_in_offers);
    EXPECT_EQ(plan.counts.requested, 5U);
    ASSERT_EQ(plan.packets.size(), 5U);
    for (const evidence::Packet& packet : plan.packets)
        EXPECT_EQ(evidence::built_in_offers[packet.offer].lowering, "debug-overlay");
    EXPECT_EQ(frame.claims.back().id, "timing/picture/seen");
}

}  // namespace
}  // namespace fieldloom::room
