#include "fieldloom/obs-plugin/sound_feed.hpp"

#include <cmath>
#include <numbers>
#include <random>

#include "fieldloom/bus/own_buses_test.hpp"

namespace fieldloom::obs {
namespace {

constexpr std::size_t block_frames = 1024;
constexpr std::int64_t bus_rate = 48000;
constexpr std::int64_t period = 4800;  // Of both tones together, in the bus's frames.
constexpr double turn = 2 * std::numbers::pi;

/// A producer whose clock is off, and a consumer that listens to it as OBS's mixer would, in simulated time.
/// The mix has a sine on the left and a cosine on the right, so every frame that comes out tells where it was read.
class TwoClocks : public bus::OwnBuses {
protected:
    struct Outcome {
        double worst_slip = 0;      ///< Between two frames heard, from the step of one, in frames.
        double worst_offset_s = 0;  ///< Of the sound from its picture, once the clock has settled.
        double first_offset_s = 0;  ///< The mean over the second five minutes.
        double last_offset_s = 0;   ///< And over the last five.
    };

    Outcome listen(double ppm, double seconds, std::uint32_t own_rate) {
        constexpr double hz = 10.0 * 101;  // A whole number of turns in the period.
        std::vector<float> wave(2 * period);
        for (std::int64_t frame = 0; frame < period; ++frame) {
            wave[2 * frame] = static_cast<float>(std::sin(turn * hz * static_cast<double>(frame) / bus_rate));
            wave[2 * frame + 1] = static_cast<float>(std::cos(turn * hz * static_cast<double>(frame) / bus_rate));
        }
        SoundFeed feed(bus::default_name, {}, own_rate);
        EXPECT_TRUE(comes_true([&] { return feed.attend(), attached_to(producer) == 1; }));

        const double pace = 1 + 1e-6 * ppm;
        const auto time_of = [&](double room_s) { return 5000 + room_s / pace; };
        const double step = turn * hz * pace / own_rate;
        const auto [step_sin, step_cos] =
            std::pair(static_cast<float>(std::sin(step)), static_cast<float>(std::cos(step)));
        std::mt19937 random(3);
        std::exponential_distribution<double> jitter_s(1 / 0.001);
        Outcome outcome;
        Voice voice;
        std::array<float, block_frames + 1> sines{};
        std::array<float, block_frames + 1> cosines{};
        const std::array outputs{&sines[1], &cosines[1]};
        const double block_s = 1.0 * block_frames / own_rate;
        std::int64_t picture = 0;
        double heard_s = 0;  // Room time, unwrapped from the phase: it shows every change, but not where it began.
        for (std::int64_t block = 0; static_cast<double>(block) * block_s < seconds; ++block) {
            const double elapsed_s = static_cast<double>(block) * block_s;
            const double start_s = time_of(0) + elapsed_s;
            for (; time_of(static_cast<double>(picture) / 60) < start_s + 4 * block_s; ++picture) {
                const double room_s = static_cast<double>(picture) / 60;
                producer.play(0, picture * 800, std::span(wave).subspan(2 * (picture * 800 % period), 2 * 800));
                producer.keep_time(room_s, time_of(room_s) + jitter_s(random));
            }
            std::ranges::fill(sines.begin() + 1, sines.end(), 0);
            std::ranges::fill(cosines.begin() + 1, cosines.end(), 0);
            feed.play(voice, "mix", {block, start_s, outputs, block_frames});
            if (elapsed_s > 3) {
                float worst = 0;
                for (std::size_t i = 0; i < block_frames; ++i) {
                    worst = std::max(worst, std::abs(sines[i] * step_cos + cosines[i] * step_sin - sines[i + 1]));
                }
                outcome.worst_slip = std::max(outcome.worst_slip, worst / step);
                const double phase_s = std::atan2(sines[1], cosines[1]) / turn / hz;
                const double expected_s = heard_s == 0 ? elapsed_s * pace - 0.0023 : heard_s + block_s * pace;
                heard_s = expected_s + std::remainder(phase_s - expected_s, 1 / hz);
                const double offset_s = elapsed_s * pace - heard_s;
                const double share = offset_s * block_s / 300;
                outcome.worst_offset_s = std::max(outcome.worst_offset_s, std::abs(offset_s));
                if (elapsed_s >= 300 && elapsed_s < 600) outcome.first_offset_s += share;
                if (elapsed_s >= seconds - 300) outcome.last_offset_s += share;
            }
            if (elapsed_s <= 3) settled = producer.receipt()["consumers"].item(0);
            sines[0] = sines.back();
            cosines[0] = cosines.back();
        }
        const core::Value counts = producer.receipt()["consumers"].item(0);
        EXPECT_EQ(counts["jumps"].integer(), settled["jumps"].integer());
        EXPECT_EQ(counts["sounds"]["mix"]["late_frames"].integer(), settled["sounds"]["mix"]["late_frames"].integer());
        // A frame dropped or repeated would be a slip of 1. The loop's own changes of speed are a thousandth of that.
        EXPECT_LT(outcome.worst_slip, 0.005);
        // Nine in ten pictures are ready 2.3 ms after their time. Uncorrected, 200 ppm is 12 ms a minute.
        EXPECT_LT(outcome.worst_offset_s, 0.006);
        std::printf("%+.0f ppm for %.0f s: slip %.5f frames, worst offset %.2f ms\n", ppm, seconds, outcome.worst_slip,
                    1000 * outcome.worst_offset_s);
        return outcome;
    }

    bus::Producer producer{{.sounds = {{"mix", bus::SoundKind::mix, 2}}}, std::nullopt};
    core::Value settled;
};

TEST_F(TwoClocks, AFastRoomLosesNoSample) {
    listen(200, 150, 48000);
    EXPECT_NEAR(producer.receipt()["clock"]["drift_ppm"].number(), 200, 25);
}

TEST_F(TwoClocks, ASlowRoomRepeatsNoSampleAtAnotherRate) {
    listen(-200, 100, 44100);
}

// tests/obs/test_recovery.py runs it as a soak.
TEST_F(TwoClocks, DISABLED_TheOffsetDoesNotGrowInEightHours) {
    const Outcome outcome = listen(200, 8 * 3600, 48000);
    std::printf("offset %.3f ms at first, %.3f ms at last\n", 1e3 * outcome.first_offset_s,
                1e3 * outcome.last_offset_s);
    EXPECT_NEAR(outcome.last_offset_s, outcome.first_offset_s, 0.0002);
}

class Listening : public bus::OwnBuses {};

TEST_F(Listening, AGapAndAStepOfTheClockFadeRatherThanClick) {
    bus::Producer producer({.sounds = {{"level"}}}, std::nullopt);
    SoundFeed feed(bus::default_name, {}, bus_rate);
    ASSERT_TRUE(comes_true([&] { return feed.attend(), attached_to(producer) == 1; }));
    const std::vector<float> level(30000, 1);
    producer.play(0, 0, level);
    producer.keep_time(0, 100);
    Voice voice;
    std::vector<float> heard(60 * block_frames);
    for (std::int64_t block = 0; block < 60; ++block) {
        if (block == 10) producer.keep_time(0.2, 100.25);
        if (block == 40) producer.play(0, 30000, level);
        const std::array outputs{&heard[block * block_frames]};
        const double start_s = 100.01 + static_cast<double>(block * block_frames) / bus_rate;
        feed.play(voice, "stem/level", {block, start_s, outputs, block_frames});
    }
    for (std::size_t i = 1; i < heard.size(); ++i) ASSERT_NEAR(heard[i], heard[i - 1], 0.02) << i;
    EXPECT_EQ(heard[35 * block_frames], 0);
    EXPECT_NEAR(heard.back(), 1, 1e-3);
    const core::Value counts = producer.receipt()["consumers"].item(0);
    EXPECT_EQ(counts["jumps"].integer(), 1);
    // The step held the sound back by 50 ms, and it had started 10 ms in.
    EXPECT_NEAR(counts["sounds"]["stem/level"]["late_frames"].integer(), 40 * 1024 - (30000 + 2400 - 480), 40);
}

}  // namespace
}  // namespace fieldloom::obs
