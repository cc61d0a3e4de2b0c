#include "fieldloom/sound/cycle_counter.hpp"

#include <gtest/gtest.h>

#include <random>

namespace fieldloom::sound {
namespace {

DriverClock at(std::int64_t position, int frames = 256) {
    return {7, 48000, 90'000 + position, frames, 5 + static_cast<double>(position) / 48000};
}

TEST(CycleCounter, MissedCyclesAreCountedToTheFrame) {
    std::mt19937 random(1);
    CycleCounter counter;
    std::int64_t position = 0;
    for (int missed = 0, cycle = 0; cycle < 1000; ++cycle) {
        const CycleCount count = counter.count(at(position));
        ASSERT_EQ(count.frame, position);
        ASSERT_EQ(count.epoch, 0);
        ASSERT_EQ(count.doubtful, missed > 0);
        missed = random() % 5 == 0 ? static_cast<int>(random() % 400) : 0;
        position += 256 * (1 + missed);
    }
}

TEST(CycleCounter, ACycleThatComesTwiceIsTrustedOnce) {
    CycleCounter counter;
    EXPECT_FALSE(counter.count(at(0)).doubtful);
    EXPECT_TRUE(counter.count(at(0)).doubtful);
    EXPECT_TRUE(counter.count(at(512)).doubtful);
    EXPECT_FALSE(counter.count(at(512)).doubtful);
    EXPECT_TRUE(counter.count(at(512)).doubtful);
    EXPECT_FALSE(counter.count(at(768)).doubtful);
}

TEST(CycleCounter, AChangeOfQuantumLosesNothing) {
    for (const int added : {256, 1024}) {
        CycleCounter counter;
        counter.count(at(0, 256));
        EXPECT_EQ(counter.count(at(added, 1024)).frame, 256);
        const CycleCount count = counter.count(at(added + 1024, 1024));
        EXPECT_EQ(count.frame, 1280);
        EXPECT_EQ(count.epoch, 0);
    }
}

TEST(CycleCounter, WhatCannotBeCountedBeginsAnEpoch) {
    DriverClock overrun = at(256);
    overrun.time_s += 0.02;
    DriverClock other_rate = at(256);
    other_rate.sample_rate = 44100;
    DriverClock other_driver = at(256);
    other_driver.driver = 8;
    for (const DriverClock& next : {overrun, other_rate, other_driver, at(-256), at(4096, 512)}) {
        CycleCounter counter;
        counter.count(at(0));
        EXPECT_EQ(counter.count(next).epoch, 1);
    }
}

}  // namespace
}  // namespace fieldloom::sound
