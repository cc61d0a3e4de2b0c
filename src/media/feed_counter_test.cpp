#include "fieldloom/media/feed_counter.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace fieldloom::media {
namespace {

TEST(FeedCounter, LossesAreCountedToTheFrameFromRoundedTimestamps) {
    std::mt19937 random(1);
    for (const int rate : {44100, 48000, 96000}) {
        FeedCounter counter(false);
        const auto stamp_s = [&](std::int64_t frame) { return std::round(126000 + 9e4 * frame / rate) / 9e4; };
        const std::int64_t first = counter.count(stamp_s(0), 1024, rate);
        for (std::int64_t frame = 1024; frame < 20'000'000;
             frame += 1024 * (random() % 9 == 0 ? 2 + random() % 50 : 1)) {
            ASSERT_EQ(counter.count(stamp_s(frame), 1024, rate) - first, frame);
        }
        EXPECT_EQ(counter.epoch(), 0);
    }
}

TEST(FeedCounter, AnExactCounterShowsTheLossOfAShortPacket) {
    FeedCounter counter(true);
    EXPECT_EQ(counter.count(0, 486, 48000), 0);
    EXPECT_EQ(counter.count(538.0 / 48000, 486, 48000), 538);
}

TEST(FeedCounter, TimestampsOfAnotherClockMoveNoSampleAndCarryThePicturesAlong) {
    FeedCounter counter(false);
    constexpr double stretch = 1.0002;
    for (int packet = 0; packet < 10000; ++packet) {
        ASSERT_EQ(counter.count(stretch * packet * 0.02, 960, 48000), 960 * packet);
    }
    EXPECT_NEAR(counter.device_s(stretch * 200), 200, 1e-5);
}

TEST(FeedCounter, WhatCannotBeCountedBeginsAnEpoch) {
    for (const auto& [stamp_s, rate] : {std::pair{100.02, 44100}, {100.053, 48000}, {0, 48000}, {500, 48000}}) {
        FeedCounter counter(false);
        counter.count(100, 960, 48000);
        counter.count(stamp_s, 960, rate);
        EXPECT_EQ(counter.epoch(), 1) << stamp_s;
    }
}

}  // namespace
}  // namespace fieldloom::media
