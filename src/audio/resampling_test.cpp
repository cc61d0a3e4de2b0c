#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include "fieldloom/audio/aligner.hpp"
#include "fieldloom/audio/resampler.hpp"

namespace fieldloom::audio {
namespace {

double tone(double hz, double time_s) {
    return std::sin(2 * std::numbers::pi * hz * time_s + 1);
}

/// Gives `samples` in pieces of uneven length, as a decoder does.
SampleSource source_of(std::vector<float> samples, std::size_t channels) {
    return [samples = std::move(samples), channels, at = std::size_t{0},
            random = std::mt19937(5)](std::span<float> out) mutable {
        const std::size_t count = std::min({out.size(), samples.size() - at, (1 + random() % 3000) * channels});
        std::copy_n(samples.data() + at, count, out.begin());
        at += count;
        return count / channels;
    };
}

std::vector<float> stem_of(const AlignerSetup& setup, std::vector<float> samples, std::size_t frames) {
    Aligner aligner(setup, source_of(std::move(samples), setup.channels));
    std::vector<float> stem(frames * setup.channels);
    constexpr std::size_t block = 10007;
    for (std::size_t at = 0; at < frames; at += block) {
        aligner.add_to(static_cast<std::int64_t>(at),
                       std::span(stem).subspan(at * setup.channels, std::min(block, frames - at) * setup.channels));
    }
    return stem;
}

TEST(Resampler, RemovesWhatTheLowerRateCannotHold) {
    std::vector<float> in(4000);
    for (std::size_t i = 0; i < in.size(); ++i) in[i] = static_cast<float>(tone(27000, static_cast<double>(i) / 96000));
    std::vector<float> out(1000);
    Resampler(64, 2).read(in, 500.3, 2, out);
    for (const float sample : out) ASSERT_LT(std::abs(sample), 5e-5);  // 86 dB down.
}

TEST(Aligner, FollowsAnyMapAsTheClosedFormDoes) {
    std::mt19937 random(11);
    const auto uniform = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
    for (const int rate : {8000, 44100, 48000, 96000, 192000}) {
        const std::array hz{uniform(100, 1000), 0.44 * std::min(rate, 48000)};
        std::vector<float> samples;
        for (int i = 0; i < rate; ++i) {
            for (const double pitch : hz) samples.push_back(static_cast<float>(tone(pitch, 1.0 * i / rate)));
        }
        const double start_s = uniform(0.1, 0.3);
        const Segment line{
            {{0, start_s}, {0.4, start_s + 0.4 * uniform(0.999, 1.001)}, {1, start_s + uniform(0.999, 1.001)}}};
        const auto stem = stem_of({{{line}}, 2, rate, 48000, -0.1}, samples, 72000);
        for (std::size_t i = 0; i < stem.size(); ++i) {
            const std::size_t frame = i / 2;
            const double source_s = line.source_s(static_cast<double>(frame) / 48000 - 0.1);
            if (source_s < 0 || source_s > 1) {
                ASSERT_EQ(stem[i], 0);
            } else if (source_s > 0.01 && source_s < 0.99) {
                ASSERT_NEAR(stem[i], tone(hz[i % 2], source_s), 1e-4) << rate << " Hz, frame " << frame;
            }
        }
    }
}

TEST(Aligner, PassesWholeSamplesUnchangedAcrossLostAndInsertedTime) {
    std::vector<float> samples(48000);
    for (std::size_t i = 0; i < samples.size(); ++i) samples[i] = static_cast<float>(i + 1);
    // A quarter of a second is lost at 0.25 s, and 0.625 to 0.75 s never happened.
    const TimeMap map{{{{{0, 0}, {0.25, 0.25}}}, {{{0.25, 0.5}, {0.75, 1}}}, {{{0.75, 0.875}, {1, 1.125}}}}};
    std::vector<float> expected(samples.begin(), samples.begin() + 12000);
    expected.resize(24000);
    expected.insert(expected.end(), samples.begin() + 12000, samples.begin() + 30000);
    expected.insert(expected.end(), samples.begin() + 36000, samples.end());
    expected.resize(60000);
    EXPECT_EQ(stem_of({map}, samples, 60000), expected);

    EXPECT_EQ(map.source_s(0.4), std::nullopt);
    EXPECT_EQ(map.source_s(0.9375), 0.8125);
    ASSERT_EQ(map.dropouts().size(), 2U);
    EXPECT_EQ(map.dropouts()[0].lost_s, 0.25);
    EXPECT_EQ(map.dropouts()[1].lost_s, -0.125);
}

}  // namespace
}  // namespace fieldloom::audio
