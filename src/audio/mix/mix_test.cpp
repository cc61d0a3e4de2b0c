#include <gtest/gtest.h>

#include <algorithm>
#include <numbers>
#include <random>
#include <utility>

#include "fieldloom/audio/mix/leveller.hpp"
#include "fieldloom/audio/mix/limiter.hpp"
#include "fieldloom/audio/mix/mixdown.hpp"

namespace fieldloom::audio {
namespace {

using Signal = std::vector<float>;
constexpr int rate = 16'000;
constexpr int length_s = 32;
constexpr double pi = std::numbers::pi;

std::size_t sample_at(double seconds) {
    return static_cast<std::size_t>(seconds * rate);
}

double level_db(const Signal& x, double start_s, double end_s) {
    double energy = 0;
    for (std::size_t i = sample_at(start_s); i < sample_at(end_s); ++i) energy += x[i] * x[i];
    return power_to_db(energy / ((end_s - start_s) * rate));
}

/// Synthetic talkers in a room with a reverberation time of half a second.
class Studio {
public:
    explicit Studio(unsigned seed) : random_(seed) {}

    /// Syllables of a buzz through two resonances, or of a hiss for a cough.
    void say(Signal& voice, double start_s, double end_s, bool voiced = true) {
        voice.resize(sample_at(length_s));
        for (double at_s = start_s; at_s < end_s - 0.1; at_s += between(0.03, 0.1)) {
            const double syllable_s = std::min(between(0.12, 0.25), end_s - at_s);
            const auto period = static_cast<std::size_t>(rate / between(100, 220));
            Signal syllable(sample_at(syllable_s));
            for (std::size_t i = 0; i < syllable.size(); ++i) syllable[i] = voiced ? i % period == 0 : between(-1, 1);
            resonate(syllable, between(300, 800));
            resonate(syllable, between(1200, 2800));
            const float gain = std::pow(10.0, -level_db(syllable, 0, syllable_s) / 20) * between(0.05, 0.1);
            for (std::size_t i = 0; i < syllable.size(); ++i) {
                voice[sample_at(at_s) + i] += gain * syllable[i] * std::sqrt(std::sin(pi * i / syllable.size()));
            }
            at_s += syllable_s;
        }
    }

    /// What a microphone hears of voices at those distances. Echoes are as strong as the direct sound at 0.8 m.
    Signal hear(const std::vector<std::pair<const Signal*, double>>& voices, float gain = 1, int walls = 8) {
        Signal heard(sample_at(length_s));
        for (float& sample : heard) sample = gain * between(-1e-3, 1e-3);
        for (const auto& [voice, metres] : voices) {
            const std::size_t direct = sample_at(metres / 343);
            for (std::size_t i = direct; i < heard.size(); ++i) heard[i] += gain * (*voice)[i - direct] / metres;
            for (int wall = 0; wall < walls; ++wall) {
                const std::size_t delay = sample_at(between(0.015, 0.05));
                const auto feedback = static_cast<float>(std::pow(10, -6.0 * delay / rate));
                Signal echo(heard.size());
                for (std::size_t i = delay; i < heard.size(); ++i) {
                    echo[i] = feedback * ((*voice)[i - delay] + echo[i - delay]);
                    heard[i] += gain * 0.5F * echo[i];
                }
            }
        }
        return heard;
    }

private:
    double between(double low, double high) { return low + (high - low) * random_() / std::mt19937::max(); }

    static void resonate(Signal& x, double hz) {
        const double pole = 0.9;
        const double turn = 2 * pole * std::cos(2 * pi * hz / rate);
        double last = 0;
        double before_last = 0;
        for (float& sample : x) {
            before_last = std::exchange(last, sample + turn * last - pole * pole * before_last);
            sample += static_cast<float>(last);
        }
    }

    std::mt19937 random_;
};

struct Input {
    Signal samples;
    std::vector<Ticks> working{{0, length_s* ticks_per_second}};
    bool relayed = false;
};

struct Mixed {
    MixPlan plan;
    Signal samples;
    Loudness loudness;

    /// Whether the source is in the mix for all of the time, or for none of it.
    bool open(std::size_t source, double start_s, double end_s) const { return share(source, start_s, end_s) == 1; }
    bool shut(std::size_t source, double start_s, double end_s) const { return share(source, start_s, end_s) == 0; }

    double share(std::size_t source, double start_s, double end_s) const {
        const Ticks ticks{static_cast<int>(start_s * ticks_per_second), static_cast<int>(end_s * ticks_per_second)};
        const auto& steps = plan.faders[source].steps;
        int count = 0;
        for (std::size_t i = 0; i + 1 < steps.size(); ++i) {
            if (steps[i].gain != 0) count += std::max(0, ticks.within({steps[i].tick, steps[i + 1].tick}).size());
        }
        return static_cast<double>(count) / ticks.size();
    }
};

Mixed mix(const std::vector<Input>& inputs) {
    std::vector<MixSource> sources;
    for (const Input& input : inputs) {
        Listener listener(rate, 0);
        listener.push(input.samples);
        sources.push_back({.hearing = std::move(listener).finish(), .relayed = input.relayed});
        sources.back().hearing.working = input.working;
    }
    const ReadSource read = [&](std::size_t source, std::int64_t first, std::span<float> out) {
        const Signal& x = inputs[source].samples;
        for (std::size_t at = first; float& sample : out) sample = at++ < x.size() ? x[at - 1] : 0;
    };
    Mixed mixed{plan_mix(std::move(sources), rate, read)};
    mixed.loudness = mix_down(mixed.plan, read, 0, std::ssize(inputs[0].samples), [&](std::span<const float> block) {
        mixed.samples.insert(mixed.samples.end(), block.begin(), block.end());
    });
    return mixed;
}

/// A speaks in 1 to 8 s and 16 to 23 s, B in 8.5 to 15.5 s, and both in 24 to 28 s. B coughs at 4 s.
class Mix : public testing::TestWithParam<unsigned> {
protected:
    Mix() {
        for (const auto& [start_s, end_s] : {std::pair{1, 8}, {16, 23}, {24, 28}}) studio.say(a, start_s, end_s);
        studio.say(b, 8.5, 15.5);
        studio.say(b, 24, 28);
        studio.say(b, 4, 4.8, false);
        near_a = {studio.hear({{&a, 0.2}, {&b, 1.5}}, 0.3F)};
        near_b = {studio.hear({{&a, 1.5}, {&b, 0.3}}, 1e-4F)};
    }

    Input far() { return {studio.hear({{&a, 2}, {&b, 2.5}}, 3)}; }

    Studio studio{GetParam()};
    Signal a;
    Signal b;
    Input near_a;
    Input near_b;
};

TEST_P(Mix, GivesEachTalkerTheClosestMicrophoneWhateverItsGain) {
    const Mixed mixed = mix({far(), near_a, near_b});
    EXPECT_TRUE(mixed.shut(0, 0, length_s));
    EXPECT_TRUE(mixed.open(1, 0, 8) && mixed.shut(2, 0, 8.3));
    EXPECT_TRUE(mixed.open(2, 8.5, 15.5) && mixed.shut(1, 8.6, 15.8));
    EXPECT_TRUE(mixed.open(1, 24.2, 27.7) && mixed.open(2, 24.2, 27.7));
    EXPECT_NEAR(level_db(mixed.samples, 16, 23), level_db(mixed.samples, 8.5, 15.5), 1.5);
    EXPECT_NEAR(mixed.loudness.integrated_lufs, -16, 0.2);
}

TEST_P(Mix, FindsTheClosestMicrophonesWithoutEchoesToo) {
    const auto outdoors = [&](double to_a, double to_b, float gain) {
        return Input{studio.hear({{&a, to_a}, {&b, to_b}}, gain, 0)};
    };
    const Mixed mixed = mix({outdoors(0.5, 0.5, 1), outdoors(0.1, 0.5, 0.1F), outdoors(0.5, 0.1, 0.01F)});
    EXPECT_TRUE(mixed.shut(0, 0, length_s));
    EXPECT_TRUE(mixed.open(1, 16, 23) && mixed.shut(2, 16.2, 23));
    EXPECT_TRUE(mixed.open(2, 8.5, 15.5) && mixed.shut(1, 8.6, 15.8));
}

TEST_P(Mix, ReportsSpeechButNeitherBleedNorACough) {
    const std::vector<Speech> found = mix({near_a, near_b}).plan.speech;
    const std::vector<Speech> said{{0, 1, 8}, {1, 8.5, 15.5}, {0, 16, 23}, {0, 24, 28}, {1, 24, 28}};
    EXPECT_EQ(found.size(), said.size());
    for (const Speech& turn : said) {
        // A turn ends within a syllable of its time, and the room rings on.
        EXPECT_TRUE(std::ranges::any_of(found, [&](const Speech& speech) {
            return speech.microphone == turn.microphone && std::abs(speech.start_s - turn.start_s) < 0.2 &&
                   std::abs(speech.end_s - turn.end_s) < 0.35;
        })) << turn.start_s;
    }
}

TEST_P(Mix, IsUnchangedByADistantOrDeadMicrophoneOrAnInvertedOne) {
    const Signal plain = mix({near_a, near_b}).samples;
    EXPECT_EQ(mix({near_a, near_b, far(), {studio.hear({})}, {Signal(a.size())}}).samples, plain);
    for (float& sample : near_b.samples) sample = -sample;
    const Mixed corrected = mix({near_a, near_b});
    EXPECT_TRUE(corrected.plan.faders[1].inverted);
    EXPECT_EQ(corrected.samples, plain);
}

TEST_P(Mix, FillsAGapFromTheNextBestAtTheSameLevel) {
    std::fill_n(&near_a.samples[sample_at(19)], sample_at(0.6), 0.F);
    near_a.working = {{0, 949}, {981, length_s * ticks_per_second}};
    const Mixed mixed = mix({near_a, near_b, {studio.hear({{&a, 0.7}, {&b, 2}})}, far()});
    EXPECT_TRUE(mixed.open(2, 19, 19.6));
    EXPECT_TRUE(mixed.shut(2, 0, 18.9) && mixed.shut(2, 19.7, length_s) && mixed.shut(3, 0, length_s));
    EXPECT_NEAR(level_db(mixed.samples, 19, 19.6), level_db(mixed.samples, 16, 19), 4);  // Syllables differ by 6 dB.
}

TEST_P(Mix, LeavesAMicrophoneThatDies) {
    std::fill(near_a.samples.begin() + sample_at(18), near_a.samples.end(), 0.F);
    const Mixed mixed = mix({near_a, far()});
    EXPECT_TRUE(mixed.open(0, 1, 8) && mixed.open(1, 18, 28));
    EXPECT_NEAR(level_db(mixed.samples, 18, 23), level_db(mixed.samples, 1, 8), 2.5);
}

TEST_P(Mix, LevelsTwoTalkersWhoShareAMicrophone) {
    const Mixed mixed = mix({{studio.hear({{&a, 0.9}, {&b, 0.2}})}});
    EXPECT_NEAR(level_db(mixed.samples, 17, 23), level_db(mixed.samples, 9.5, 15), 2);
}

TEST_P(Mix, UsesACallOnlyForAGuestWhoHasNoRecording) {
    const Input host{studio.hear({{&a, 0.2}})};
    const Input guest{studio.hear({{&b, 0.2}})};
    Input call{.samples = Signal(a.size()), .relayed = true};
    for (std::size_t i = sample_at(0.4); i < a.size(); ++i) {
        const std::size_t then = i - sample_at(i < sample_at(19) ? 0.1 : 0.4);
        call.samples[i] = host.samples[then] + guest.samples[then];
    }
    EXPECT_EQ(mix({host, guest, call}).samples, mix({host, guest}).samples);
    const Mixed mixed = mix({host, call});
    EXPECT_TRUE(mixed.open(1, 8.7, 15.5));
    EXPECT_TRUE(mixed.shut(1, 0, 8) && mixed.shut(1, 16.3, 23.5));
}

INSTANTIATE_TEST_SUITE_P(Seeds, Mix, testing::Values(1, 2, 3));

TEST(MixDown, BringsASteadyToneToTheStandardsOwnCalibration) {
    Signal tone(sample_at(length_s));
    for (std::size_t i = 0; i < tone.size(); ++i) tone[i] = 0.01 + 1e-3 * std::sin(2 * pi * 997 * i / rate);
    const Mixed mixed = mix({{tone}});
    // By BS.1770, a sine of 997 Hz in two channels reads its peak level. The offset must be gone.
    EXPECT_NEAR(level_db(mixed.samples, 1, 31) + 3.01, -16, 0.2);
    EXPECT_EQ(mixed.samples.size(), tone.size());
}

TEST(MixDown, LeavesSilenceSilent) {
    const Signal silence(sample_at(length_s));
    EXPECT_EQ(mix({{silence}}).samples, silence);
}

TEST(Leveller, StepsForAnotherTalkerButNotForOneLoudPhrase) {
    const std::vector<Phrase> phrases{{-30, 2}, {-25, 1}, {-32, 2}, {-29, 2}, {-41, 2}, {-39, 2}, {-60, 0.01F}};
    const std::vector<float> steady = steady_loudness_db(phrases);
    for (std::size_t i = 0; i < phrases.size(); ++i) EXPECT_EQ(steady[i], steady[i < 4 ? 0 : 4]);
    EXPECT_NEAR(steady[0], -29, 0.5);
    EXPECT_NEAR(steady[4], -40, 0.5);
}

TEST(Leveller, EvensOutTurnsButNotTheSameChangeWithinOne) {
    std::vector<Phrase> phrases{{-30, 2}, {-30, 2.5F}, {-33, 2}, {-33, 2.5F}};
    EXPECT_EQ(steady_loudness_db(phrases).front(), steady_loudness_db(phrases).back());
    phrases[2].opens_turn = true;
    EXPECT_NEAR(steady_loudness_db(phrases).front(), -30, 0.01);
    EXPECT_NEAR(steady_loudness_db(phrases).back(), -33, 0.01);
}

TEST(Leveller, DoesNotRaiseTheFaintEndOfASentence) {
    const std::vector<float> steady = steady_loudness_db(std::vector<Phrase>{{-30, 2}, {-52, 0.8F}, {-30, 2}});
    EXPECT_EQ(steady[1], steady[0]);
}

TEST(Limiter, HoldsPeaksBetweenSamplesAndPassesTheRestUnchanged) {
    // At a quarter of the rate and this phase, every sample is 3 dB under the true peak.
    Signal tone(64 * Limiter::chunk * 8);
    for (std::size_t i = 0; i < tone.size(); ++i) tone[i] = (i < 4000 ? 0.4 : 3) * std::sin(pi / 2 * i + pi / 4);
    Signal limited = tone;
    Limiter limiter(48'000, 0.5F);
    for (std::size_t at = 0; at < limited.size(); at += 64) limiter.process(std::span(limited).subspan(at, 64));
    for (std::size_t i = 0; i < 3800; ++i) ASSERT_EQ(limited[i + Limiter::latency], tone[i]);
    EXPECT_LE(std::ranges::max(limited), 0.5 / std::numbers::sqrt2 * 1.01);
    EXPECT_NEAR(std::abs(limited.back()), 0.5 / std::numbers::sqrt2, 0.005);
    EXPECT_NEAR(limiter.peak(), 0.5, 1e-4);
}

}  // namespace
}  // namespace fieldloom::audio
