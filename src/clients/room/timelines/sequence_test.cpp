#include "fieldloom/clients/room/timelines/sequence.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace fieldloom::clients::room {
namespace {

TEST(Sequence, EveryFrameStaysWithinHalfAFrameForTwoHours) {
    constexpr double length_s = 7200;
    constexpr std::array<media::FrameRate, 4> rates{{{24000, 1001}, {25, 1}, {30000, 1001}, {60, 1}}};
    std::mt19937 random(1);
    for (int trial = 0; trial < 8; ++trial) {
        const double speed = 1 + (trial % 2 == 0 ? 100e-6 : -100e-6);
        const double start_s = std::uniform_real_distribution(0.0, 5.0)(random);
        const media::VideoInfo video{.rate = rates[random() % rates.size()], .start_s = 1.4, .duration_s = length_s};
        const audio::TimeMap map{{{{{1.4, start_s}, {1.4 + length_s, start_s + length_s / speed}}}}};
        const Shoot shoot{.clips = {{.input = "a.mp4", .media = {.video = video}, .picture_map = map}},
                          .timeline = {-1, 48'000 * 7210LL},
                          .cameras = {{"a", {0}}}};
        const Edit edit{.format = {.rate = rates[trial / 2]}, .cuts = {{{-1, 100}, std::nullopt}, {{100, 7209}, 0}}};
        const double hz = edit.format.rate.hz();

        const std::vector<Sequence::Item> items = make_sequence(shoot, edit, "mix.wav").video.front().items;
        EXPECT_LE(items.size(), length_s * 100e-6 * hz + 3);  // One for each frame of drift, and one for the cut.
        std::int64_t frames = 0;
        for (const Sequence::Item& item : items) {
            EXPECT_EQ(item.start, items.front().start + frames);
            EXPECT_EQ(item.enabled, item.start >= std::lround(101 * hz));
            frames += item.frames;
            for (const std::int64_t step : {std::int64_t{0}, item.frames - 1}) {
                const double shown_s = static_cast<double>(item.start + step) / hz - 1;
                const double filmed_s = start_s + static_cast<double>(item.in + step) / hz / speed;
                EXPECT_LE(std::abs(shown_s - filmed_s) * speed * hz, 0.5 + 1e-4);  // And the drift within a frame.
            }
        }
        EXPECT_NEAR(static_cast<double>(frames), length_s / speed * hz, 2);
    }
}

}  // namespace
}  // namespace fieldloom::clients::room
