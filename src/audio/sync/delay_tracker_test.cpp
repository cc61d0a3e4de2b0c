#include "fieldloom/audio/sync/delay_tracker.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "fieldloom/audio/resampler.hpp"

namespace fieldloom::audio {
namespace {

/// A live device: it holds only the five seconds up to now, and notes any read outside them.
class LiveSignal : public Signal {
public:
    explicit LiveSignal(std::vector<float> samples) : samples_(std::move(samples)) {}

    void read(std::int64_t first, std::span<float> samples) const override {
        const std::int64_t now = std::llround(now_s * analysis_rate);
        strayed |= first < now - 5 * static_cast<std::int64_t>(analysis_rate) || first + std::ssize(samples) > now;
        std::copy_n(samples_.begin() + first, samples.size(), samples.begin());
    }
    bool has_sound(double /*time_s*/, double /*reach_s*/) const override { return true; }

    double now_s = 0;
    mutable bool strayed = false;

private:
    std::vector<float> samples_;
};

TEST(DelayTracker, FollowsDriftAndADropoutFromTheLastFewSecondsAlone) {
    constexpr double drift = 250e-6;
    constexpr double lost_s = 0.4;
    constexpr auto second = static_cast<std::size_t>(analysis_rate);
    std::mt19937 random(3);
    std::normal_distribution<float> noise;
    std::vector<float> sound(42 * second);
    std::ranges::generate(sound, [&] { return noise(random); });
    // B starts a second late, runs fast, hears an echo and as much noise as sound, and loses time at its 20th second.
    std::vector<float> heard(40 * second);
    Resampler(64, 1).read(sound, second, 1 / (1 + drift), heard);
    for (std::size_t i = heard.size() - 1; i >= 170; --i) heard[i] += 0.6F * heard[i - 170] + noise(random);
    heard.erase(heard.begin() + 20 * second, heard.begin() + 20 * second + static_cast<int>(lost_s * analysis_rate));
    const auto true_lag_s = [&](double a_s) { return (a_s - 1) * (1 + drift) - a_s - (a_s > 21.2 ? lost_s : 0); };

    LiveSignal a(sound);
    LiveSignal b(heard);
    DelayTracker tracker(a, b, {{3, true_lag_s(3) + 100e-6, 200e-6}});
    for (int frame = 9; frame * hop_s < 38; ++frame) {
        const double a_s = frame * hop_s;
        a.now_s = a_s + frame_s / 2;
        b.now_s = tracker.clock(a_s).b_s() + frame_s / 2 + 1;
        const auto delay = tracker.step(a_s);
        if (a_s < 8 || (a_s > 20.5 && a_s < 24)) continue;
        ASSERT_TRUE(delay) << a_s;
        EXPECT_EQ(delay->epoch, a_s < 21 ? 0U : 1U);
        EXPECT_NEAR(tracker.clock(a_s).lag_s, true_lag_s(a_s), 2e-6) << a_s;  // A tenth of a sample at 48 kHz.
    }
    EXPECT_NEAR(tracker.clock(38).rate, drift, 1e-6);
    EXPECT_FALSE(a.strayed || b.strayed);
}

}  // namespace
}  // namespace fieldloom::audio
