#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "fieldloom/clients/rig/inputs/loudspeaker_line.hpp"
#include "fieldloom/clients/rig/inputs/track_ring.hpp"

namespace fieldloom::clients::rig {
namespace {

constexpr double turn_a_second = 2 * std::numbers::pi * 1000;

void fill_with_tone(std::int64_t first_frame, std::span<float> samples) {
    for (float& sample : samples) sample = std::sin(turn_a_second * static_cast<double>(first_frame++) / 48000);
}

TEST(TrackRing, AListenerOnAnotherClockHearsAnUnbrokenToneAtASteadyDelay) {
    for (const int rate : {48000, 44100}) {
        const double true_rate = rate * (1 + 200e-6);
        const audio::Resampler resampler(32, 1);
        Playhead playhead(48000);
        TrackRing ring(1, resampler);
        std::vector<float> block(room::block_frames);
        std::vector<float> heard(512);
        std::int64_t made = 0;
        for (std::int64_t position = 4096; position < 40 * rate; position += 512) {
            const double now_s = 100 + position / true_rate;
            for (; 100.003 + made / 48000.0 <= now_s; made += room::block_frames) {  // Each is 3 ms late.
                fill_with_tone(made, block);
                ring.write(made, block);
                playhead.pass({.first_frame = made, .due_s = 100 + made / 48000.0});
            }
            const double before = heard.back();
            const sound::DriverClock cycle{1, rate, position, 512, now_s};
            const Playhead::Stretch stretch = playhead.stretch_of(cycle);
            ASSERT_EQ(playhead.stretch_of(cycle).from, stretch.from);
            ASSERT_NEAR(now_s - 100 - stretch.from / 48000, 512.0 / rate + 0.006, 0.001);
            ring.read(stretch, heard);
            // Any three samples in a row of a pure tone are related so, also across two cycles.
            const double twice_cosine = 2 * std::cos(turn_a_second / true_rate);
            for (int at = position == 4096 ? 1 : 0; at < 511; ++at) {
                ASSERT_NEAR((at == 0 ? before : heard[at - 1]) + heard[at + 1], twice_cosine * heard[at], 2e-4);
            }
            ASSERT_GT(*std::max_element(heard.begin(), heard.end()), 0.99);
        }
    }
}

TEST(LoudspeakerLine, ADeviceAtAnyRatePlaysEachFrameAtItsTime) {
    for (const int rate : {48000, 44100, 16000, 96000}) {
        const auto feed = [](std::size_t, std::int64_t frame, double played_s, std::span<float> samples) {
            EXPECT_NEAR(played_s, 7 + frame / 48000.0, 1e-9);
            fill_with_tone(frame, samples);
        };
        LoudspeakerLine line(feed, 0, 48000);
        std::vector<float> out(1000);
        for (const std::uint32_t epoch : {0, 1}) {
            for (const int frame : {0, 1000, 2000, 5000, 5000, 6000}) {
                const double since_s = 2.00025 * epoch + 1.0 * frame / rate;
                line.play({.count = {frame, epoch}, .sample_rate = rate, .frames = 1000, .time_s = 7 + since_s}, out);
                for (int at = 0; at < 1000; ++at) {
                    ASSERT_NEAR(out[at], std::sin(turn_a_second * (since_s + 1.0 * at / rate)), 1e-4) << rate;
                }
            }
        }
    }
}

}  // namespace
}  // namespace fieldloom::clients::rig
