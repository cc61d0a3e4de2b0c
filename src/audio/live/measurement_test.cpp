#include <gtest/gtest.h>

#include <algorithm>
#include <numbers>

#include "fieldloom/audio/live/flash_and_click.hpp"
#include "fieldloom/audio/live/room_test.hpp"
#include "fieldloom/audio/live/sweep.hpp"
#include "fieldloom/audio/live/timestamp_fit.hpp"

namespace fieldloom::audio::test {
namespace {

struct Recorder {
    double delay_s = 0;  ///< The direct sound of the first sample played comes at this time of the recording.
    double drift = 0;
    int sample_rate = 48000;
    double snr_db = 20;
};

std::vector<float> record(std::span<const float> played, const Echoes& echoes, const Recorder& recorder, double seconds,
                          std::minstd_rand& random) {
    constexpr int margin = 4 * true_rate;
    std::vector<float> air(played.size() + 2 * margin);
    for (const auto& [delay, gain] : echoes.taps) {
        std::transform(played.begin(), played.end(), &air[margin + delay], &air[margin + delay],
                       [scale = gain](float x, float sum) { return sum + scale * x; });
    }
    static const Resampler to_48k(64, 1);
    static const Resampler to_44k(64, 48 / 44.1);
    const double step = true_rate / (recorder.sample_rate * (1 + recorder.drift));
    std::vector<float> heard(static_cast<std::size_t>(seconds * recorder.sample_rate));
    (recorder.sample_rate == 48000 ? to_48k : to_44k)
        .read(air, margin - recorder.delay_s * recorder.sample_rate * step, step, heard);
    double power = 0;
    for (const float sample : heard) power += sample * sample;
    const auto level = static_cast<float>(std::sqrt(power / std::ssize(heard)) * std::pow(10, -recorder.snr_db / 20));
    for (float& sample : heard) sample += level * noise(random);
    return heard;
}

TEST(Calls, AnyTwoSecondsTellTheTimeInAnEchoingRoomAsLoudAsItsNoise) {
    std::minstd_rand random(11);
    const CallSong song(5, true_rate, -30);
    for (int trial = 0; trial < 12; ++trial) {
        const std::int64_t first = random() % 500'000 * std::int64_t{true_rate} + random() % true_rate;
        std::vector<float> played(3 * true_rate);
        song.add(first, 0, 1e9, played);
        const Recorder recorder{-0.5, 100e-6 * noise(random), trial % 4 == 0 ? 44100 : 48000, 0};
        const std::vector<float> heard = record(played, Echoes(0, 1, random), recorder, 2, random);
        const std::vector<HeardCall> calls = decode_calls(heard, recorder.sample_rate, 5);
        EXPECT_GE(calls.size(), 2U) << trial;
        for (const HeardCall& call : calls) {
            const double true_s = static_cast<double>(first) / true_rate + (call.heard_s + 0.5) / (1 + recorder.drift);
            EXPECT_NEAR(call.call_s, true_s, 60e-6) << trial;  // The drift over the 0.2 s up to the slur is 35 µs.
        }
        if (trial < 3) {
            EXPECT_TRUE(decode_calls(heard, recorder.sample_rate, 6).empty());
        }
    }
    EXPECT_TRUE(decode_calls(std::vector<float>(2 * true_rate), true_rate, 5).empty());
}

TEST(Sweeps, FindTheDirectSoundBehindALouderEcho) {
    const Sweeps sweeps(true_rate, -18);
    std::minstd_rand random(4);
    for (const auto& [snr_db, limit_s] : {std::pair{20.0, 1e-6}, std::pair{0.0, 10e-6}}) {
        for (const int echo_lag : {22, 43, 410}) {
            Echoes echoes(0, echo_lag == 43 ? -1 : 1, random);
            echoes.taps.emplace_back(echo_lag, 2);
            const Recorder recorder{0.4 + 0.1 * noise(random), 150e-6 * noise(random), echo_lag == 410 ? 44100 : 48000,
                                    snr_db};
            const auto path =
                measure_path(sweeps, record(sweeps.samples, echoes, recorder, 7.5, random), recorder.sample_rate);
            ASSERT_TRUE(path);
            const double error_s = path->heard_s - recorder.delay_s - path->played_s * (1 + recorder.drift);
            EXPECT_NEAR(error_s, 0, limit_s) << snr_db << " dB, echo at " << echo_lag;
            EXPECT_LT(std::abs(error_s), 5 * path->sigma_s + 0.3e-6);
            EXPECT_NEAR(path->drift_ppm, recorder.drift * 1e6, 0.3);
            EXPECT_EQ(path->inverted, echo_lag == 43);
        }
    }
}

TEST(Sweeps, MeasureAKnownFilterDespiteACoughAndRefuseNoise) {
    const Sweeps sweeps(true_rate, -18);
    std::minstd_rand random(9);
    // A first-order high-pass filter at 800 Hz.
    constexpr double pole = 0.9;
    Echoes filter(0, 1, random);
    filter.taps.resize(1);
    for (int i = 1; i < 120; ++i) filter.taps.emplace_back(i, (pole - 1) * std::pow(pole, i - 1));
    std::vector<float> heard = record(sweeps.samples, filter, {0.3, 40e-6, 48000, 40}, 7.5, random);
    for (int i = 0; i < true_rate / 4; ++i) heard[3 * true_rate - i] += 0.1F * noise(random);
    const auto path = measure_path(sweeps, heard, true_rate);
    ASSERT_TRUE(path);
    const double found_late_s = path->heard_s - 0.3 - path->played_s * (1 + 40e-6);
    for (const ResponsePoint& point : path->response) {
        if (point.hz < 100) continue;
        const auto turn = std::polar(1.0, -2 * std::numbers::pi * point.hz / true_rate);
        EXPECT_NEAR(point.gain_db, 20 * std::log10(std::abs((1.0 - turn) / (1.0 - pole * turn))), 0.3) << point.hz;
        const double group_delay_s = (0.5 + (pole * turn / (1.0 - pole * turn)).real()) / true_rate;
        if (point.hz > 400) {
            EXPECT_NEAR(point.group_delay_s + found_late_s, group_delay_s, 5e-6) << point.hz;
        }
    }
    ASSERT_EQ(path->usable_bands.size(), 1U);
    EXPECT_NEAR(path->usable_bands[0].low_hz, 70, 15);  // 20 dB below its gain at 1.1 kHz.
    EXPECT_GT(path->usable_bands[0].high_hz, 17000);

    for (float& sample : heard) sample = noise(random);
    EXPECT_FALSE(measure_path(sweeps, heard, true_rate));
    EXPECT_FALSE(measure_path(sweeps, std::vector<float>(heard.size()), true_rate));
}

TEST(FlashAndClick, GiveACamerasLatencyAmidStrayClicks) {
    std::minstd_rand random(2);
    constexpr double latency_s = 0.137;
    const std::vector<double> true_s{1.011, 2.3, 3.72, 4.905, 6.256, 7.69};
    std::vector<float> sound(9 * true_rate);
    for (float& sample : sound) sample = 1e-3F * noise(random);
    for (const double at_s : {1.011, 1.7, 2.3, 3.72, 4.905, 5.5, 6.256, 7.69}) {
        for (int i = 0; i < 4000; ++i)
            sound[std::lround(at_s * true_rate) + i] += 0.1F * noise(random) * std::exp(-i / 600.0F);
    }
    std::vector<Glimpse> glimpses;
    for (int frame = 0; frame < 270; ++frame) {
        const auto lights = [&](double at_s) { return frame / 30.0 >= at_s && frame / 30.0 < at_s + 0.2; };
        glimpses.push_back(
            {frame / 30.0 + latency_s, 0.002F * noise(random) + (std::ranges::any_of(true_s, lights) ? 0.5F : 0.4F)});
    }
    const std::vector<double> clicks_s = find_clicks(sound, true_rate);
    const auto found = measure_flash_latency(glimpses, clicks_s);
    ASSERT_TRUE(found);
    EXPECT_EQ(found->clicks_s.size(), true_s.size());
    EXPECT_NEAR(found->latency_s, latency_s, 2 * found->sigma_s);
    EXPECT_LT(found->sigma_s, 0.005);
    EXPECT_FALSE(measure_flash_latency(std::span(glimpses).first(90), clicks_s));
}

TEST(TimestampFit, FollowsTheEarliestStampsThroughAStallAndStepsWhenTimeIsLost) {
    for (const auto& [jitter_s, patience_s] : {std::pair{0.2e-3, 0.1}, std::pair{15e-3, 2.0}}) {
        std::minstd_rand random(6);
        std::exponential_distribution<double> lateness(1 / jitter_s);
        TimestampFit fit(patience_s);
        for (int block = 0; block < 12000; ++block) {
            const double device_s = block * 0.01;
            const double true_s = 500 + device_s / (1 + 80e-6) + (block >= 9000 ? 0.25 : 0);
            const bool stalled = true_s > 560 && true_s < 563;
            fit.add(device_s, stalled ? 563 + (true_s - 560) / 50 : true_s + lateness(random));
            if (block < 500 || (block >= 9000 && device_s < 90.1 + 2 * patience_s)) continue;
            ASSERT_NEAR(fit.fit().room_time_s(device_s), true_s, jitter_s / 5) << block;
        }
        EXPECT_EQ(fit.steps(), 1);
        EXPECT_NEAR(fit.fit().drift_ppm, 80, 5);
    }
}

}  // namespace
}  // namespace fieldloom::audio::test
