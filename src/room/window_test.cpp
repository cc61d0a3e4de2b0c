// The window, the bridge, and the stage on which the bridge's spectrum stands.
#include "fieldloom/room/window.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <random>

#include "fieldloom/core/allocations_test.hpp"
#include "fieldloom/evidence/lane_box.hpp"
#include "fieldloom/evidence/plan.hpp"
#include "fieldloom/room/bridge.hpp"
#include "fieldloom/room/spectrum_stage.hpp"

namespace fieldloom::room {
namespace {

constexpr int rate = 8000;

double seconds(std::int64_t frames) {
    return static_cast<double>(frames) / rate;
}

TEST(Window, HoldsExactlyTheLastFiveSecondsOfRandomBlocksAndGaps) {
    std::mt19937 random(2);
    Window window;
    Stream& stream = window.add_stream({.id = "a", .samples = {rate, 2}});
    std::vector<float> truth;  // Of the second channel: the frame's number plus 1, or 0 in a gap.
    while (truth.size() < std::size_t{30} * rate) {
        const std::int64_t first = std::ssize(truth);
        const auto frames = static_cast<std::int64_t>(32 + random() % 3000);
        const bool lost = random() % 5 == 0;
        std::vector<float> block;
        for (std::int64_t frame = first; frame < first + frames; ++frame) {
            truth.push_back(lost ? 0 : static_cast<float>(frame + 1));
            block.insert(block.end(), {-1, truth.back()});
        }
        lost ? stream.append_gap(seconds(first), frames) : stream.append({seconds(first) + 7, seconds(first)}, block);

        const std::int64_t now = std::ssize(truth);
        const std::int64_t from = now - static_cast<std::int64_t>(random() % (6 * rate));
        std::vector<float> expected(400);
        for (std::int64_t frame = std::max({from, now - 5 * rate, std::int64_t{0}}); frame < std::min(from + 400, now);
             ++frame) {
            expected[frame - from] = truth[frame];
        }
        std::vector<float> held(400, -2);
        stream.read(1, seconds(from), held);
        ASSERT_EQ(held, expected);

        const auto missing = std::ranges::count(expected, 0.0F);
        const std::optional<Support> support = stream.support(seconds(from), seconds(from + 400));
        if (missing != 1) {  // One frame may pass as a seam.
            ASSERT_EQ(support.has_value(), missing == 0);
        }
        ASSERT_NEAR(support ? support->device_time_s : seconds(from) + 7, seconds(from) + 7, 1e-9);
    }
}

/// Two devices that hear a tone in band 20. The second is in stereo with one channel inverted.
class Bridging : public testing::Test {
protected:
    Bridging() {
        window.add_stream({.id = "near", .samples = {rate, 1}, .calibration = {.id = "first", .gain = 2}});
        window.add_stream({.id = "far",
                           .samples = {rate, 2},
                           .calibration = {.id = "second", .drift_ppm = 40, .uncertainty_s = 1e-5, .confidence = 0.8}});
    }

    /// Adds a tenth of a second, which the second device may miss.
    void record(bool second_lost = false) {
        for (std::size_t at = 0; at < mono.size(); ++at) {
            const double phase = 2 * std::numbers::pi * setup.scale.centre_hz(20) * seconds(recorded + at);
            stereo[2 * at] = mono[at] = static_cast<float>(0.1 * std::sin(phase));
            stereo[2 * at + 1] = -mono[at];
        }
        const double now_s = seconds(recorded);
        window.streams()[0].append({now_s, now_s}, mono);
        Stream& second = window.streams()[1];
        second_lost ? second.append_gap(now_s, std::ssize(mono)) : second.append({now_s + 3, now_s}, stereo);
        recorded += std::ssize(mono);
    }

    std::vector<float> map(Bridge& bridge, std::uint64_t step) {
        frame.restart(0);
        bridge.map(step, frame);
        std::vector<float> columns(frame.resources.at(0).payload.size() / sizeof(float));
        std::memcpy(columns.data(), frame.resources[0].payload.data(), frame.resources[0].payload.size());
        return columns;
    }

    const BridgeSetup setup{.step_s = 0.05};
    Window window;
    evidence::Frame frame;
    std::vector<float> mono = std::vector<float>(rate / 10);
    std::vector<float> stereo = std::vector<float>(rate / 5);
    std::int64_t recorded = 0;
};

TEST_F(Bridging, DescribesWhatEachDeviceHeardAndWhen) {
    for (int block = 0; block < 10; ++block) record();
    Bridge bridge(window, setup);
    const std::vector<float> columns = map(bridge, 9);

    const std::span<const float> near = std::span(columns).first(setup.scale.bands);
    EXPECT_EQ(std::ranges::max_element(near) - near.begin(), 20);
    EXPECT_FLOAT_EQ(near[20], 2 * columns[setup.scale.bands + 20]);
    ASSERT_EQ(frame.observations.size(), 2);
    const evidence::Observation& far = frame.observations[1];
    EXPECT_EQ(far.sensor, "far");
    EXPECT_EQ(far.calibration, "second");
    EXPECT_EQ(far.lane, 1);
    EXPECT_NEAR(far.room_time.from_s, 0.45, 1e-12);
    EXPECT_NEAR(far.device_time_s, 3.45, 1e-12);
    EXPECT_EQ(far.provenance.first_sequence, 4);
    EXPECT_EQ(far.provenance.last_sequence, 4);
    EXPECT_EQ(far.uncertainty_s, 1e-5);
    EXPECT_EQ(far.confidence, 0.8);
    EXPECT_NEAR(frame.constraints.at(1).clock_offset_s, -3, 1e-12);
    EXPECT_EQ(frame.constraints.at(1).drift_ppm, 40);
    EXPECT_EQ(frame.intents.at(0).resource, frame.resources[0].key);

    map(bridge, 3);
    EXPECT_EQ(map(bridge, 9), columns);
}

TEST_F(Bridging, MakesNoObservationOfAGap) {
    for (int block = 0; block < 5; ++block) record(block == 2);
    Bridge bridge(window, setup);
    for (std::uint64_t step = 0; step < 10; ++step) {
        const bool lost = step == 4 || step == 5;
        const std::vector<float> columns = map(bridge, step);
        EXPECT_EQ(std::ranges::count_if(columns, [](float value) { return std::isnan(value); }),
                  lost ? setup.scale.bands : 0);
        ASSERT_EQ(frame.observations.size(), lost ? 1 : 2) << step;
        EXPECT_EQ(frame.observations[0].sensor, "near");
    }
}

TEST_F(Bridging, AllocatesNothingOnceWarmFromTheWindowToThePlan) {
    const std::size_t at_start = allocations;
    const std::array offers{
        evidence::Offer{"tubes", evidence::Encoding::tube, evidence::ResourceKind::rolling_texture}};
    const evidence::Claim tubes = stage_spectrum(2, 1).tubes;
    Bridge bridge(window, setup);
    evidence::Planner planner;
    std::size_t when_warm = 0;
    std::size_t packets = 0;
    for (std::uint64_t step = 0; step < 300; ++step) {
        while (seconds(recorded) < bridge.needs_until_s(step)) record(step % 17 == 16);
        frame.restart(static_cast<double>(step) * setup.step_s);
        bridge.map(step, frame);
        frame.claims.push_back(tubes);
        packets += planner.plan(frame, {}, offers).packets.size();
        if (step == 0) when_warm = allocations;
    }
    EXPECT_EQ(allocations, when_warm);
    EXPECT_GT(when_warm, at_start);
    EXPECT_EQ(packets, 300);
}

TEST(SpectrumStage, KeepsEveryLaneAndNameInThePicture) {
    for (const float aspect : {9.0F / 16, 1.0F, 16.0F / 9, 3.5F}) {
        for (std::uint32_t lanes = 1; lanes <= 40; ++lanes) {
            SCOPED_TRACE(testing::Message() << lanes << " lanes at " << aspect);
            const SpectrumStage stage = stage_spectrum(lanes, aspect);
            EXPECT_FALSE(evidence::validate(stage.tubes));
            for (std::uint32_t lane = 0; lane < lanes; ++lane) {
                const evidence::Box box = evidence::lane_box(stage.tubes, lanes, lane);
                for (const glm::vec3 corner : {glm::vec3(0, 0, 1), glm::vec3(1, 1, 1), glm::vec3(0, 1, 0.2)}) {
                    const glm::vec3 seen = stage.camera.project(box.low + corner * box.size);
                    EXPECT_LT(std::abs(seen.x), aspect / 2);
                    EXPECT_LT(std::abs(seen.y), 0.5);
                }
                const glm::vec3 name = stage.camera.project(stage.name_anchors.at(lane));
                EXPECT_LT(std::abs(name.x) + stage.name_width / 2, aspect / 2);
                EXPECT_LT(name.y + 1.3F * stage.name_size, 0.5);
            }
        }
    }
}

}  // namespace
}  // namespace fieldloom::room
