#include "fieldloom/room/live/engine.hpp"

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <pthread.h>

#include <cmath>
#include <numbers>
#include <thread>

#include "fieldloom/core/allocations_test.hpp"
#include "fieldloom/room/live/course.hpp"
#include "fieldloom/room/live/follower.hpp"
#include "fieldloom/room/live/simulation.hpp"
#include "fieldloom/room/live/tap.hpp"
#include "fieldloom/room/live/worker.hpp"

namespace {
thread_local std::size_t locks = 0;
}

extern "C" int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
    ++locks;
    return reinterpret_cast<decltype(&pthread_mutex_lock)>(dlsym(RTLD_NEXT, "pthread_mutex_lock"))(mutex);
}

namespace fieldloom::room {
namespace {

constexpr int hz = 48000;
constexpr double start_s = 5000;

/// Every fault, two rates, calls and all the processing that needs no file.
Rig troubled_rig() {
    Rig rig{
        .reference = 0, .delay_s = 0.3, .pace = Pace::fastest, .timing = {TimingMode::active}, .mix = {.bed = true}};
    rig.loudspeakers.push_back({.name = "speaker", .drift_ppm = 20});
    rig.simulation.talkers = {{{-1, 0, 1.2}}, {{1, 0, 1.2}}};
    using enum FaultKind;
    const std::vector<std::vector<PlantedFault>> faults{
        {{unplug, 2.5, 0.2}},
        {{mute, 1, 0.4}, {FaultKind::rate, 2, 0, 96000}},
        {{stall, 0.5, 0.5}, {late, 1.2}, {repeat, 2.2}, {reorder, 2.4}}};
    for (std::size_t index = 0; index < faults.size(); ++index) {
        RigSource& source =
            rig.sources.emplace_back(RigSource{std::string(1, static_cast<char>('a' + index)), SourceKind::simulated});
        source.separate = index < 2;
        source.simulated = {.drift_ppm = 40.0 * static_cast<double>(index),
                            .transit_s = index == 2 ? 0.02 : 0,
                            .faults = faults[index]};
    }
    return rig;
}

Tap tap_of_raw_tracks() {
    return {[](const Track& track) { return track.kind == TrackKind::raw; }, 20 * hz};
}

TEST(Engine, TheAudioThreadNeverAllocatesOrLocks) {
    const Rig rig = troubled_rig();
    Engine engine(rig);
    Tap tap = tap_of_raw_tracks();
    engine.add_output(tap);
    engine.start(start_s);
    std::size_t offences = 0;
    const auto watch = [&](const auto& job) {
        const std::size_t before = allocations + locks;
        job();
        offences += allocations + locks - before;
    };
    const LoudspeakerFeed calls = engine.loudspeaker_feed();
    SimulatedRig devices(
        rig, engine, [&](auto... arguments) { watch([&] { calls(arguments...); }); }, start_s);
    for (int tick = 0; tick < 1000; ++tick) {
        devices.advance_to(start_s + 0.005 * tick);
        watch([&] { engine.pump(start_s + 0.005 * tick); });
        engine.keep_time();
    }
    EXPECT_EQ(offences, 0U);
    for (const SourceStatus& source : engine.status().sources) EXPECT_GT(source.gap_count, 0U) << source.name;

    watch([&] { engine.end_at(0); });
    EXPECT_EQ(offences, 1U) << "the watch sees a lock";
    watch([&] { engine.tracks(); });
    EXPECT_GT(offences, 2U) << "and an allocation";
}

// For ThreadSanitizer above all: each role has its thread, on a clock that runs as fast as they can follow.
TEST(Engine, BlocksFollowEachOtherWhileEveryThreadIsAtWork) {
    Rig rig = troubled_rig();
    rig.server.enabled = true;
    Engine engine(rig);
    Tap tap = tap_of_raw_tracks();
    engine.add_output(tap);
    engine.start(start_s);
    engine.end_at(3);
    SimulatedRig devices(rig, engine, engine.loudspeaker_feed(), start_s);
    Window window;
    std::int64_t next_frame = 0;
    std::size_t tracks = 0;
    const auto read = [&] {
        for (const FinishedBlock* block = nullptr; (block = tap.next()) != nullptr; next_frame += block->frames) {
            EXPECT_EQ(block->first_frame, next_frame);
            tracks = block->tracks.size();
        }
    };
    {
        std::atomic<double> now_s = start_s;
        const auto work = [](const std::function<void()>& job) {
            return std::make_unique<Worker>("test", Worker::Urgency::ordinary, [job](double host_s) {
                job();
                return host_s + 0.001;
            });
        };
        const std::array workers{work([&] { engine.pump(now_s); }), work([&] { engine.keep_time(); }), work(read),
                                 work([&] {
                                     engine.fill(window), engine.steer({0, 1, 0}), engine.is_talking(0);
                                 }),
                                 work([&] { engine.status(), engine.map_of(1), engine.report_call("c", 1, 1, 1, 9); })};
        SoundInlet* guest = nullptr;
        const std::vector<float> hum(240, 0.1F);
        for (std::int64_t tick = 0; !engine.has_ended(); ++tick) {
            const double host_s = start_s + 0.005 * static_cast<double>(tick);
            devices.advance_to(host_s);
            if (tick == 100) guest = engine.open_sound("guest", SourceKind::phone, 1);
            if (guest != nullptr) guest->push({.device_frame = 240 * tick, .arrival_s = host_s}, hum);
            now_s = host_s;
            std::this_thread::sleep_for(std::chrono::microseconds(500));
        }
    }
    read();
    EXPECT_EQ(next_frame, (3 * hz + block_frames - 1) / block_frames * block_frames);
    EXPECT_EQ(tracks, 3U + 2 * 4);
}

/// One device whose samples spell its counter, fed by hand.
struct Bench {
    static constexpr int frames = 240;

    explicit Bench(SourceKind kind = SourceKind::microphone)
        : rig{.sources = {{"mic", kind}},
              .reference = kind == SourceKind::microphone ? std::optional<std::size_t>(0) : std::nullopt,
              .pace = Pace::fastest},
          inlet(*engine.open_sound("mic", kind, 1)) {
        engine.add_output(tap);
        engine.start(start_s);
    }

    static float sample_of(std::int64_t frame) { return static_cast<float>(frame % 9973 + 1) / 16384; }

    void send(std::int64_t device_frame) {
        std::vector<float> samples(frames);
        for (int frame = 0; frame < frames; ++frame) samples[frame] = sample_of(device_frame + frame);
        inlet.push({.device_frame = device_frame, .arrival_s = now_s}, samples);
    }

    /// Moves on by one block's time, in which `arrive` may send.
    void tick(const std::function<void()>& arrive) {
        now_s = start_s + static_cast<double>(++ticks * frames) / hz;
        arrive();
        engine.pump(now_s);
        engine.keep_time();
        while (const FinishedBlock* block = tap.next()) {
            stem.insert(stem.end(), block->tracks[1].interleaved.begin(), block->tracks[1].interleaved.end());
        }
    }

    Rig rig;
    Engine engine{rig};
    SoundInlet& inlet;
    Tap tap = tap_of_raw_tracks();
    std::int64_t ticks = 0;
    double now_s = start_s;
    std::vector<float> stem;
};

TEST(Engine, TheReferencePassesSampleForSampleWithExactGaps) {
    Bench bench;
    for (int block = 0; block < 300; ++block) {
        bench.tick([&] {
            if (block != 100 && block != 150 && block != 200) bench.send(block * Bench::frames);
            if (block == 50) bench.send(49 * Bench::frames);
            if (block == 151) bench.send(150 * Bench::frames);
            if (block == 212) bench.send(200 * Bench::frames);
        });
    }
    EXPECT_NEAR(static_cast<double>(bench.stem.size()), (1.5 - bench.rig.delay_s) * hz + block_frames / 2.0,
                block_frames / 2.0);
    for (std::int64_t frame = 0; frame < std::ssize(bench.stem); ++frame) {
        const bool is_lost = frame / Bench::frames == 100 || frame / Bench::frames == 200;
        ASSERT_EQ(bench.stem[frame], is_lost ? 0 : Bench::sample_of(frame)) << frame;
    }
    const SourceStatus status = bench.engine.status().sources[0];
    EXPECT_EQ(status.repeated_blocks, 1U);
    EXPECT_EQ(status.reordered_blocks, 2U);
    EXPECT_EQ(status.late_blocks, 1U);
    ASSERT_EQ(status.gaps.size(), 2U);
    EXPECT_NEAR(status.gaps[1].start_s, 1.0, 1e-9);
    EXPECT_NEAR(status.gaps[1].seconds, 0.005, 1e-9);

    // The window has the block that came too late to leave, and lacks only the one that never came.
    Window window;
    EXPECT_TRUE(bench.engine.fill(window));
    const Stream& stream = window.streams().front();
    EXPECT_FALSE(stream.support(0.45, 0.55));
    EXPECT_NEAR(stream.support(0.6, 1.4).value_or(Support{}).device_time_s, 0.6, 1e-9);
    std::array<float, 1> sample{};
    stream.read(0, 0.752, sample);
    EXPECT_EQ(sample[0], Bench::sample_of(36096));
}

TEST(Engine, ACounterThatLeapsWithNoWarningCostsOnlyAGap) {
    for (const std::int64_t leap : {std::int64_t{-90000}, std::int64_t{1} << 40, -(std::int64_t{1} << 40)}) {
        for (const SourceKind kind : {SourceKind::microphone, SourceKind::phone}) {
            Bench bench(kind);
            const std::int64_t first = std::int64_t{1} << 41;
            for (int block = 0; block < 800; ++block) {
                bench.tick([&] { bench.send(first + block * Bench::frames + (block < 400 ? 0 : leap)); });
            }
            const SourceStatus status = bench.engine.status().sources[0];
            EXPECT_FALSE(status.in_gap) << leap;
            EXPECT_LT(status.gap_s, 1.1) << leap;
            EXPECT_NE(bench.stem.back(), 0) << leap;
            EXPECT_NEAR(bench.engine.finished_s(), 4 - bench.rig.delay_s, 0.006) << leap;
        }
    }
}

TEST(Engine, GuestsJoinUnderSafeNamesUntilItIsFull) {
    Rig rig{.sources = {{"mic"}}, .reference = 0, .server = {.enabled = true}};
    Engine engine(rig);
    EXPECT_EQ(engine.open_sound("MIC", SourceKind::phone, 1), nullptr);
    EXPECT_EQ(engine.open_sound("other", SourceKind::microphone, 1), nullptr);
    EXPECT_EQ(engine.open_sound("wide", SourceKind::phone, 33), nullptr);
    SoundInlet* first = engine.open_sound("../x\xff", SourceKind::phone, 1);
    EXPECT_EQ(engine.open_sound("../x\xff", SourceKind::phone, 2), first);
    EXPECT_NE(engine.open_sound("Mix", SourceKind::node, 1), nullptr);
    int joined = 2;
    while (engine.open_sound(std::to_string(joined), SourceKind::phone, 1) != nullptr) ++joined;
    EXPECT_EQ(joined, 16);
    EXPECT_EQ(engine.status().sources[1].name, "_._x_");
    EXPECT_EQ(engine.status().sources[2].name, "Mix_");

    // The cut to 64 bytes would fall within a letter.
    EXPECT_EQ(to_source_name("é\xC3" + std::string(60, 'a') + "é"), "é_" + std::string(60, 'a'));

    rig.server.guests = false;
    EXPECT_EQ(Engine(rig).open_sound("phone", SourceKind::phone, 1), nullptr);
}

TEST(Course, StaysSmallAndTrueThroughANightOfJitterOrLoss) {
    using enum Milestone::Kind;
    // The clock wanders by 3 ppm, and its fit trembles by a microsecond.
    const auto room_s = [](double at_s) {
        return at_s * (1 + 5e-5) + 3e-4 * std::sin(at_s / 100) + 1e-6 * std::sin(at_s * 7);
    };
    for (const bool is_lossy : {false, true}) {
        Course course;
        course.add({begins, 0, 0});
        for (int tenth = 1; tenth < 288000; ++tenth) {
            const double at_s = tenth / 10.0;
            const bool loses = is_lossy && tenth % 5 == 0;
            course.add({loses ? ends : passes, at_s, room_s(at_s)});
            if (loses) course.add({begins, at_s + 0.02, room_s(at_s + 0.02)});
        }
        const audio::TimeMap map = course.map({ends});
        std::size_t anchors = 0;
        for (const audio::Segment& segment : map.segments) anchors += segment.anchors.size();
        EXPECT_LE(anchors, Course::most_anchors + 2);
        double worst_s = 0;
        for (int second = 0; second < 28799; ++second) {
            worst_s = std::max(worst_s, std::abs(map.reference_s(second + 0.3) - room_s(second + 0.3)));
        }
        EXPECT_LT(worst_s, 10e-6) << is_lossy;
        SourceStatus status;
        course.describe_gaps({}, status);
        EXPECT_EQ(status.gap_count, is_lossy ? 57599U : 0U);
    }
}

TEST(Follower, ReachesAFitThatMovesOrJumpsWithNoClick) {
    constexpr double turn = 2 * std::numbers::pi * 440 / hz;
    SoundRing ring(1, 4 * hz);
    std::vector<float> tone(4 * hz);
    for (std::size_t frame = 0; frame < tone.size(); ++frame)
        tone[frame] = static_cast<float>(std::sin(turn * static_cast<double>(frame)));
    ring.write(0, tone, FrameState::present);
    const audio::Resampler resampler(aligner_zero_crossings, 1);

    for (const double move_s : {20e-6, -0.9e-3, 1.14e-3, -0.1034}) {
        Follower follower(1, hz);
        Passage passage{.fit = {.device_s = 0.5, .drift_ppm = 80}};
        std::vector<float> out(500 * block_frames);
        for (std::size_t frame = 0; frame < out.size(); frame += block_frames) {
            if (frame == 10 * block_frames) passage.fit.room_s += move_s;
            const Reading reading = follower.follow(passage, static_cast<double>(frame) / hz);
            follower.read(ring, passage, resampler, reading, std::span(out).subspan(frame, block_frames));
        }
        // A pure tone obeys this recurrence. A hard cut would break it by up to 2, and a dropped sample by 0.06.
        double worst = 0;
        for (std::size_t frame = 2; frame < out.size(); ++frame) {
            worst = std::max(worst, std::abs(out[frame] - 2 * std::cos(turn) * out[frame - 1] + out[frame - 2]));
        }
        EXPECT_LT(worst, std::abs(move_s) < 1e-3 ? 1e-4 : 2e-3) << move_s;
        EXPECT_NEAR(out.back(), std::sin(turn * passage.position_at(static_cast<double>(out.size() - 1) / hz)), 1e-4)
            << move_s;
    }
}

}  // namespace
}  // namespace fieldloom::room
