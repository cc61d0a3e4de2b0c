#include "fieldloom/sound/playback_queue.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

namespace fieldloom::sound {
namespace {

/// The left channel that a device hears, pulling 256 frames at a time, of bursts that are due when they end.
std::vector<float> hear(const std::vector<int>& bursts, float (*signal)(int)) {
    PlaybackQueue queue;
    std::vector<float> heard;
    int made = 0;
    for (const int frames : bursts) {
        while (std::ssize(heard) < made + frames) {
            std::vector<float> block(512);
            queue.pull(block);
            for (std::size_t at = 0; at < block.size(); at += 2) heard.push_back(block[at]);
        }
        std::vector<float> burst;
        for (int frame = 0; frame < frames; ++frame) burst.insert(burst.end(), 2, signal(made++));
        queue.push(burst);
    }
    return heard;
}

TEST(PlaybackQueue, UnevenFramesPlayWithoutAGap) {
    std::vector<int> bursts(300);
    for (int frame = 0; frame < 300; ++frame) bursts[frame] = 600 + frame * 7919 % 500;
    const std::vector<float> heard = hear(bursts, [](int frame) { return static_cast<float>(frame); });
    for (std::size_t at = 8000; at < heard.size(); ++at) ASSERT_EQ(heard[at], heard[at - 1] + 1) << at;
    EXPECT_LT(static_cast<float>(heard.size()) - heard.back(), 3600);  // 75 ms.
}

TEST(PlaybackQueue, AStallFadesOutAndBackIn) {
    std::vector<int> bursts(120, 800);
    bursts[20] = 9000;
    const std::vector<float> heard = hear(bursts, [](int) { return 1.0F; });
    EXPECT_GT(std::count(heard.begin() + 16000, heard.end(), 0.0F), 0);
    EXPECT_EQ(heard.back(), 1);
    for (std::size_t at = 1; at < heard.size(); ++at) ASSERT_LT(std::abs(heard[at] - heard[at - 1]), 0.01) << at;
}

}  // namespace
}  // namespace fieldloom::sound
