#include "fieldloom/audio/dsp/chain.hpp"

#include <ebur128.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <numbers>
#include <numeric>
#include <random>

#include "fieldloom/audio/dsp/filters.hpp"
#include "fieldloom/audio/mix/hearing.hpp"
#include "fieldloom/core/allocations_test.hpp"
#include "fieldloom/core/error.hpp"

namespace fieldloom::audio::dsp {
namespace {

using Signal = std::vector<float>;
constexpr int rate = 16'000;
constexpr double pi = std::numbers::pi;

std::size_t at(double seconds) {
    return static_cast<std::size_t>(seconds * rate);
}

double level_db(const Signal& x, double from_s, double to_s) {
    double energy = 0;
    for (std::size_t i = at(from_s); i < at(to_s); ++i) energy += x[i] * x[i];
    return power_to_db(energy / ((to_s - from_s) * rate));
}

Signal sum(Signal a, const Signal& b, float gain = 1) {
    for (std::size_t i = 0; i < a.size(); ++i) a[i] += gain * b[i];
    return a;
}

Signal noise(double seconds, float level, unsigned seed) {
    std::mt19937 random(seed);
    std::uniform_real_distribution<float> sample(-level, level);
    Signal x(at(seconds));
    std::ranges::generate(x, [&] { return sample(random); });
    return x;
}

/// Bursts of dull noise, as long and as uneven as syllables, within each pair of times.
Signal speech(double seconds, const std::vector<std::pair<double, double>>& turns, unsigned seed) {
    const Signal source = noise(seconds, 0.1F, seed);
    std::mt19937 random(seed);
    std::uniform_real_distribution<double> share(0.4, 1);
    Signal x(source.size());
    for (auto [start_s, end_s] : turns) {
        while (start_s + 0.3 < end_s) {
            const std::size_t length = at(0.3 * share(random));
            const double gain = share(random);
            for (std::size_t i = 1, first = at(start_s); i < length; ++i) {
                x[first + i] = 0.8F * x[first + i - 1] + gain * std::sin(pi * i / length) * source[first + i];
            }
            start_s += static_cast<double>(length) / rate + 0.12 * share(random);
        }
    }
    return x;
}

/// At that distance in a room with a reverberation time of 0.4 s.
Signal heard(const Signal& dry, double metres, float gain, unsigned seed, int echoes = 60, double echo = 0.08) {
    std::mt19937 random(seed);
    Signal x(dry.size());
    const auto arrive = [&](double delay_s, double strength) {
        const std::size_t delay = at(delay_s);
        const auto scale = static_cast<float>(gain * strength);
        for (std::size_t i = delay; i < x.size(); ++i) x[i] += scale * dry[i - delay];
    };
    arrive(metres / 343, 0.2 / metres);
    for (int count = 0; count < echoes; ++count) {
        const double delay_s = std::uniform_real_distribution(0.008, 0.25)(random);
        arrive(delay_s, (count % 2 != 0 ? echo : -echo) * std::pow(1e-3, delay_s / 0.4));
    }
    return x;
}

/// Two talkers take turns for 16 s, and then speak at once. The second microphone has 14 dB less gain.
struct Conversation {
    explicit Conversation(unsigned seed) {
        const std::array dry{speech(20, {{0.3, 4}, {8, 12}, {16, 20}}, seed),
                             speech(20, {{4, 8}, {12, 16}, {16.1, 20}}, seed + 1)};
        for (unsigned own = 0; own < 2; ++own) {
            const float gain = own == 0 ? 1 : 0.2F;
            wanted.push_back(sum(heard(dry[own], 0.2, gain, seed + 2 + own), noise(20, 1e-4F * gain, seed + 4 + own)));
            bleed.push_back(heard(dry[1 - own], 1.4, gain, seed + 6 + own));
            microphones.push_back(sum(wanted[own], bleed[own]));
        }
    }

    std::vector<Signal> wanted;
    std::vector<Signal> bleed;
    std::vector<Signal> microphones;
};

/// With the stated latency taken out.
struct Results {
    std::vector<Signal> stems;
    Signal mix;
    std::array<Signal, 6> bed;
    std::size_t allocated = 0;
};

using Hook = std::function<void(Chain&, double time_s, std::vector<StemInput>&)>;

Results run(const ChainSetup& setup, std::vector<Signal> inputs, std::size_t block = 256, const Hook& hook = {}) {
    const std::size_t latency = Chain::latency(setup);
    const std::size_t length = inputs.front().size() + latency;
    Results results{std::move(inputs)};
    std::vector<Signal*> all{&results.mix};
    for (Signal& signal : results.stems) all.push_back(&signal);
    for (Signal& signal : results.bed) all.push_back(&signal);
    for (Signal* signal : all) signal->resize(length);

    Chain chain(setup);
    std::vector<StemInput> blocks(results.stems.size());
    std::vector<std::span<float>> stems(blocks.size());
    for (std::size_t first = 0; first < length; first += block) {
        const auto part = [&](Signal& x) { return std::span(x).subspan(first, std::min(block, length - first)); };
        for (std::size_t i = 0; i < stems.size(); ++i) blocks[i].samples = stems[i] = part(results.stems[i]);
        if (hook) hook(chain, static_cast<double>(first) / rate, blocks);
        auto& bed = results.bed;
        const std::size_t before = allocations;
        chain.process(stems[0].size(), blocks,
                      {stems,
                       part(results.mix),
                       {part(bed[0]), part(bed[1]), part(bed[2]), part(bed[3])},
                       {part(bed[4]), part(bed[5])}});
        results.allocated += allocations - before;
    }
    for (Signal* signal : all) signal->erase(signal->begin(), signal->begin() + static_cast<std::ptrdiff_t>(latency));
    return results;
}

ChainSetup setup_of(std::size_t count, const SourceSetup& source = {}) {
    return {.sample_rate = rate, .sources = std::vector(count, source), .bed = true};
}

ChainSetup everything() {
    return setup_of(2, {.response = {{100, -4}, {1000, 3}, {6000, -2}}, .separate = true});
}

/// Integrated loudness and true peak in decibels, by libebur128.
std::pair<double, double> measure(const Signal& left, const Signal& right) {
    ebur128_state* meter = ebur128_init(2, rate, EBUR128_MODE_I | EBUR128_MODE_TRUE_PEAK);
    Signal frames;
    for (std::size_t i = 0; i < left.size(); ++i) frames.insert(frames.end(), {left[i], right[i]});
    ebur128_add_frames_float(meter, frames.data(), left.size());
    double lufs = 0;
    std::array<double, 2> peaks{};
    ebur128_loudness_global(meter, &lufs);
    for (const unsigned channel : {0U, 1U}) ebur128_true_peak(meter, channel, &peaks[channel]);
    ebur128_destroy(&meter);
    return {lufs, 20 * std::log10(std::ranges::max(peaks))};
}

TEST(Chain, LeavesStemsAloneUnlessAskedAndIsLateByWhatItSays) {
    const Conversation talk(1);
    EXPECT_TRUE(run(setup_of(2), talk.microphones).stems == talk.microphones);
    EXPECT_LE(Chain::latency({.sources = std::vector<SourceSetup>(16)}), 48 * 5);
}

TEST(Chain, NeverAllocatesAndGivesOneResultForAnyBlocks) {
    const Conversation talk(2);
    const Results whole = run(everything(), talk.microphones, 4096);
    const Results pieces = run(everything(), talk.microphones, 13);
    EXPECT_EQ(whole.allocated + pieces.allocated, 0);
    EXPECT_TRUE(whole.stems == pieces.stems && whole.mix == pieces.mix && whole.bed == pieces.bed);
}

TEST(Chain, KeepsAGapSilentWhileAnotherMicrophoneStandsIn) {
    Conversation talk(3);
    const Signal unbroken = run(everything(), talk.microphones).mix;
    std::fill(&talk.microphones[1][at(8.5) + 5], &talk.microphones[1][at(8.6) + 9], 0.F);
    talk.microphones[0][at(2)] = std::numeric_limits<float>::quiet_NaN();
    talk.microphones[1][at(3)] = std::numeric_limits<float>::infinity();
    const Results results = run(everything(), talk.microphones, 160, [](Chain&, double time_s, auto& inputs) {
        if (time_s >= 13 && time_s < 15) inputs[1].samples = {};
    });
    const Signal& stem = results.stems[1];
    EXPECT_EQ(std::count(&stem[at(8.5) + 5], &stem[at(8.6) + 9], 0.F), at(0.1) + 4);
    EXPECT_EQ(std::count(&stem[at(13)], &stem[at(15)], 0.F), at(2));
    EXPECT_GT(level_db(results.mix, 13.3, 15), level_db(unbroken, 13.3, 15) - 15);
    EXPECT_NEAR(level_db(results.mix, 15, 16), level_db(unbroken, 15, 16), 2);
    EXPECT_TRUE(std::ranges::all_of(results.mix, [](float x) { return std::abs(x) < 1; }));
}

TEST(Chain, RefusesWhatIsPastItsLimits) {
    EXPECT_THROW(Chain(setup_of(most_sources + 1)), core::BadInput);
    EXPECT_THROW(Chain(setup_of(most_separated + 1, {.separate = true})), core::BadInput);
    EXPECT_THROW(Chain(setup_of(1, {.response = {{200, 0}, {100, 0}}})), core::BadInput);
    EXPECT_THROW(Chain({.loudness_lufs = 0}), core::BadInput);
}

TEST(Separation, TakesOutBleedInTurnsAndInCrosstalkAndSparesTheTalker) {
    for (const unsigned seed : {10, 20, 30}) {
        const Conversation talk(seed);
        const Results results = run(setup_of(2, {.separate = true}), talk.microphones);
        for (const int own : {0, 1}) {
            SCOPED_TRACE(seed + own);
            // Any change to what is wanted counts as interference.
            const Signal error = sum(results.stems[own], talk.wanted[own], -1);
            // Of the other's 8 s, at most the first may pass before anything is known: an eighth, or 9 dB.
            EXPECT_GT(level_db(talk.bleed[own], 0, 16) - level_db(error, 0, 16), 9);
            EXPECT_GT(level_db(talk.bleed[own], 8, 16) - level_db(error, 8, 16), 24);
            EXPECT_GT(level_db(talk.bleed[own], 16, 20) - level_db(error, 16, 20), 12);
            const double turn_s = own == 0 ? 8 : 12;
            EXPECT_GT(level_db(talk.wanted[own], turn_s, turn_s + 4) - level_db(error, turn_s, turn_s + 4), 30);
        }
    }
}

TEST(Separation, LeavesALoneTalkersMicrophoneAloneThoughAFartherOneIsLouder) {
    const Signal dry = speech(12, {{0.3, 12}}, 1);
    const Signal near = sum(heard(dry, 0.3, 0.05F, 2), noise(12, 1e-5F, 3));
    const Signal far = sum(heard(dry, 2, 2, 4), noise(12, 1e-4F, 5));
    EXPECT_TRUE(run(setup_of(2, {.separate = true}), {far, near}).stems[1] == near);
    // Nor does it choose between two that are equally close.
    const std::vector twins{near, sum(heard(dry, 0.3, 1, 6), noise(12, 2e-4F, 7))};
    EXPECT_TRUE(run(setup_of(2, {.separate = true}), twins).stems == twins);
}

TEST(Separation, BeginsBeforeALouderFartherMicrophoneLocksAndLetsItsOwnTalkerThrough) {
    for (const unsigned seed : {10, 20}) {
        SCOPED_TRACE(seed);
        const std::array dry{speech(4, {{0.1, 3}}, seed), speech(4, {{3.2, 4}}, seed + 1)};
        const Signal near = sum(heard(dry[0], 0.2, 0.1F, seed + 2), noise(4, 1e-5F, seed + 3));
        Signal wanted = sum(heard(dry[1], 0.2, 1, seed + 4), noise(4, 1e-4F, seed + 5));
        Signal bleed = heard(dry[0], 1.4, 1, seed + 6, 2000, 0.025);
        // This leaves a sliver of the first word where it was, which misleads at first.
        for (Signal* late : {&wanted, &bleed}) std::shift_right(late->begin(), late->end(), std::lround(0.15 * rate));
        const Results results =
            run(setup_of(2, {.separate = true}), {sum(near, heard(dry[1], 1.4, 0.1F, seed + 7)), sum(wanted, bleed)},
                256, [](Chain&, double, auto& inputs) { inputs[1].is_locked = false; });
        const Signal error = sum(results.stems[1], wanted, -1);
        EXPECT_GT(level_db(bleed, 1, 3) - level_db(error, 1, 3), 15);
        EXPECT_GT(level_db(wanted, 3.3, 4) - level_db(error, 3.3, 4), 12);
        EXPECT_TRUE(std::equal(&near[at(1)], &near[at(3)], &results.stems[0][at(1)]));
    }
}

TEST(Talkers, AreToldFromBleedWhateverTheGains) {
    int right = 0;
    int asked = 0;
    run(setup_of(2), Conversation(4).microphones, 160, [&](Chain& chain, double time_s, auto&) {
        if (std::fmod(time_s, 4) < 0.6 || std::fmod(time_s, 4) > 3.6 || time_s > 20) return;
        const int turn = static_cast<int>(time_s / 4);
        ++asked;
        right += chain.is_talking(0) == (turn % 2 == 0) && chain.is_talking(1) == (turn % 2 == 1 || turn == 4);
    });
    EXPECT_GT(right, 0.97 * asked);
}

TEST(LiveMix, BringsUnequalTalkersToTheSetLoudnessUnderTheCeiling) {
    for (const double lufs : {-23.0, -16.0}) {
        Conversation talk(5);
        talk.microphones[0][at(9)] = 5;
        ChainSetup setup = setup_of(2);
        setup.loudness_lufs = lufs;
        const Results results = run(setup, talk.microphones);
        for (const auto& [measured_lufs, peak_db] :
             {measure(results.mix, results.mix), measure(results.bed[4], results.bed[5])}) {
            EXPECT_NEAR(measured_lufs, lufs, 1);
            EXPECT_LT(peak_db, -2);
        }
        EXPECT_NEAR(level_db(results.mix, 8, 12), level_db(results.mix, 12, 16), 1.5);
    }
}

TEST(LiveMix, DoesNotRaiseAnEmptyRoom) {
    const Signal hiss = noise(10, 1e-3F, 1);
    const Results results = run(setup_of(2), {hiss, noise(10, 1e-3F, 2)});
    EXPECT_NEAR(level_db(results.mix, 5, 10), level_db(hiss, 5, 10), 0.5);

    // Nor one with faint treble, such as what is left of calls.
    Signal chirps = hiss;
    for (std::size_t i = 0; i < chirps.size(); ++i) {
        const double arch = std::pow(std::max(0.0, std::sin(2 * pi * i / at(0.4))), 2);
        chirps[i] +=
            static_cast<float>(2e-3 * arch * (std::sin(2 * pi * 3000 * i / rate) + std::sin(2 * pi * 5000 * i / rate)));
    }
    EXPECT_NEAR(level_db(run(setup_of(1), {chirps}).mix, 5, 10), level_db(chirps, 5, 10), 0.5);
}

TEST(LiveMix, KeepsMusicOpenUnderSpeechAndLeavesOutWhatItIsTold) {
    Signal tone(at(6));
    for (std::size_t i = 0; i < tone.size(); ++i) tone[i] = static_cast<float>(0.1 * std::sin(2 * pi * 440 * i / rate));
    const auto tone_in_mix = [&](const SourceSetup& music) {
        ChainSetup setup = setup_of(2);
        setup.sources[1] = music;
        const Signal mix = run(setup, {sum(speech(6, {{0.3, 6}}, 1), noise(6, 1e-4F, 2)), tone}).mix;
        return std::inner_product(mix.begin(), mix.end(), tone.begin(), 0.0) /
               std::inner_product(tone.begin(), tone.end(), tone.begin(), 0.0);
    };
    EXPECT_NEAR(tone_in_mix({.always_open = true, .gain_db = -6}), 0.5, 0.08);
    EXPECT_NEAR(tone_in_mix({.always_open = true, .in_mix = false}), 0, 0.02);
}

/// Y, Z and X as shares of W.
void expect_direction(const Results& results, double time_s, double azimuth_degrees, double elevation_degrees = 0) {
    const double azimuth = azimuth_degrees * pi / 180;
    const double elevation = elevation_degrees * pi / 180;
    const std::array truth{std::sin(azimuth) * std::cos(elevation), std::sin(elevation),
                           std::cos(azimuth) * std::cos(elevation)};
    const auto with_w = [&](const Signal& x) {
        return std::inner_product(&x[at(time_s)], &x[at(time_s + 1)], &results.bed[0][at(time_s)], 0.0);
    };
    for (std::size_t axis = 0; axis < 3; ++axis) {
        EXPECT_NEAR(with_w(results.bed[1 + axis]) / with_w(results.bed[0]), truth[axis], 0.01)
            << time_s << " s, " << axis;
    }
}

TEST(Bed, SpreadsUnplacedTalkersAndFollowsOneThatIsLocated) {
    const Results results = run(setup_of(2), Conversation(6).microphones, 256, [](Chain& chain, double time_s, auto&) {
        if (time_s > 13 && time_s < 13.1) chain.steer({-2, 0, 2});
    });
    expect_direction(results, 6, -30);
    expect_direction(results, 10, 30);
    expect_direction(results, 14, 180, 45);
    EXPECT_GT(level_db(results.bed[4], 10, 11), level_db(results.bed[5], 10, 11) + 5);
}

TEST(Bed, PlacesTalkersAsTheListenerFacesThem) {
    ChainSetup setup = setup_of(2);
    setup.sources[0].position = {1, 3, 1};
    setup.sources[1].position = {3, 2, 1};
    setup.viewpoint = {Position{1, 2, 1}, 90};
    const Results results = run(setup, Conversation(7).microphones);
    expect_direction(results, 10, 0);
    expect_direction(results, 14, -90);
}

double gain_db(Cascade filter, double hz, int sample_rate) {
    Signal impulse(16384);
    impulse[0] = 1;
    filter.process(impulse);
    std::complex<double> total;
    for (std::size_t i = 0; i < impulse.size(); ++i)
        total += std::polar(1.0, -2 * pi * hz * i / sample_rate) * double{impulse[i]};
    return 10 * std::log10(std::norm(total));
}

TEST(Correction, FlattensAResponseWithinItsLimitsAndOnlyWhereItWasMeasured) {
    const auto colour_db = [](double hz) { return 5 * std::sin(2 * pi * std::log2(hz / 200) / std::log2(20.0) * 2); };
    std::vector<ResponsePoint> response;
    for (int point = 0; point <= 36; ++point) {
        const double hz = 150 * std::exp2(point / 6.0);
        response.push_back({hz, colour_db(hz) - 37});
    }
    for (const int sample_rate : {44'100, 96'000}) {
        const Cascade correction = correction_for(response, sample_rate);
        for (const double hz : {200, 310, 500, 770, 1200, 2000, 3300, 5000, 8000}) {
            EXPECT_NEAR(gain_db(correction, hz, sample_rate), -colour_db(hz), 0.6) << hz;
        }
        EXPECT_NEAR(gain_db(correction, 50, sample_rate), 0, 0.6);
    }
    const std::vector<ResponsePoint> deaf_on_top{{100, 0}, {5000, 0}, {7000, -40}, {20'000, -40}};
    EXPECT_NEAR(gain_db(correction_for(deaf_on_top, 48'000), 11'000, 48'000), most_correction_boost_db, 1);
}

TEST(KWeighting, HasTheStandardsGainAtItsTestTone) {
    EXPECT_NEAR(gain_db(k_weighting(48'000), 997, 48'000), 0.691, 0.02);
}

}  // namespace
}  // namespace fieldloom::audio::dsp
