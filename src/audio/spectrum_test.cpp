#include "fieldloom/audio/spectrum.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace fieldloom::audio {
namespace {

std::vector<float> power_of(SpectrumAnalyser& analyser, const std::vector<float>& samples) {
    std::vector<float> bands(BandScale{}.bands);
    analyser.add_power(samples, bands);
    return bands;
}

TEST(Spectrum, PutsATonesMeanSquareInItsBandAtAnyRate) {
    const BandScale scale;
    for (const int rate : {8000, 44100, 48000, 192000}) {
        SpectrumAnalyser analyser(scale, rate, 1.0 / 30);
        for (const int band : {8, 25, 45}) {
            std::vector<float> tone(analyser.span());
            const double step = 2 * std::numbers::pi * scale.centre_hz(band) / rate;
            for (std::size_t at = 0; at < tone.size(); ++at) tone[at] = 0.5F * std::sin(step * static_cast<double>(at));
            const std::vector<float> bands = power_of(analyser, tone);
            EXPECT_EQ(std::ranges::max_element(bands) - bands.begin(), band) << rate;
            EXPECT_NEAR(std::reduce(bands.begin(), bands.end()), 0.125, 1e-3) << rate;
        }
    }
}

TEST(Spectrum, CountsAClickTheSameWhereverItFallsAmongTheSteps) {
    for (const int step : {800, 1600, 9600}) {
        SpectrumAnalyser analyser({}, 48000, step / 48000.0);
        std::vector<float> totals;
        for (int phase = 0; phase < step; phase += step / 7) {
            float& total = totals.emplace_back();
            for (std::size_t at = phase; at < analyser.span(); at += step) {
                std::vector<float> click(analyser.span());
                click[at] = 1;
                total += power_of(analyser, click)[40];
            }
        }
        const auto [least, most] = std::ranges::minmax(totals);
        EXPECT_GT(least, 0.97 * most) << step;
    }
}

}  // namespace
}  // namespace fieldloom::audio
