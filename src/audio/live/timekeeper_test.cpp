#include "fieldloom/audio/live/timekeeper.hpp"

#include <gtest/gtest.h>
#include <malloc.h>

#include <algorithm>

#include "fieldloom/audio/live/room_test.hpp"
#include "fieldloom/core/allocations_test.hpp"

namespace fieldloom::audio::test {
namespace {

constexpr double promised_s = 10e-6;

std::vector<Device> three_devices() {
    return {{{}, 20e-6, 0, {40, 300, 200}},
            {{}, -60e-6, 0.006, {250, 50, 330}},
            {{}, 130e-6, 0.017, {170, 210, 90}, 44100}};
}

/// The worst error of each device over a stretch.
std::vector<double> worst_errors_s(Room& room, double seconds, std::size_t heard = 0) {
    std::vector<double> worst(room.devices.size());
    room.run(seconds, [&] {
        for (std::size_t i = 0; i < worst.size(); ++i) {
            if (!room.devices[i].block.empty()) worst[i] = std::max(worst[i], std::abs(room.error_s(i, heard)));
        }
    });
    return worst;
}

double worst_error_s(Room& room, double seconds, std::size_t heard = 0) {
    return std::ranges::max(worst_errors_s(room, seconds, heard));
}

TEST(Timekeeper, LocksOnOneTalkerAndStaysStillForAnother) {
    Room room(three_devices());
    room.run(1);
    EXPECT_EQ(room.keeper.timing(1).hold, Hold::timestamps);
    room.talking = {true, false};
    room.run(3);
    EXPECT_EQ(room.keeper.timing(0).hold, Hold::reference);
    EXPECT_EQ(room.keeper.timing(1).hold, Hold::sound);
    EXPECT_EQ(room.keeper.timing(2).hold, Hold::sound);
    room.run(5);
    EXPECT_LT(worst_error_s(room, 2), promised_s);
    EXPECT_NEAR(room.keeper.timing(1).fit.drift_ppm, -80, 1);
    EXPECT_GT(room.keeper.timing(1).confidence, 0.7);
    EXPECT_NEAR(room.keeper.timing(1).alignment_s, 0.006 + 210.0 / true_rate, promised_s);

    room.talking = {false, true};
    EXPECT_LT(worst_error_s(room, 6), promised_s);
}

/// The parameter is the device that fails: the reference, or another.
class Fault : public testing::TestWithParam<std::size_t> {
protected:
    void expect_still_others(double seconds) {
        std::vector<double> errors_s = worst_errors_s(room, seconds);
        errors_s[GetParam()] = 0;
        EXPECT_LT(std::ranges::max(errors_s), promised_s) << "by " << room.now_s() << " s";
    }
    void expect_relock(double within_s) {
        expect_still_others(within_s);
        EXPECT_LT(worst_error_s(room, 2), promised_s) << "by " << room.now_s() << " s";
        EXPECT_EQ(room.keeper.timing(0).hold, Hold::reference);
        EXPECT_EQ(room.keeper.timing(1).hold, Hold::sound);
        EXPECT_EQ(room.keeper.timing(2).segment, 0U);
    }

    Room room{three_devices()};
};

TEST_P(Fault, MovesNoOtherSourceAndIsFollowedByARelock) {
    Device& device = room.devices[GetParam()];
    room.talking = {true, false};
    room.run(9);

    device.plugged = false;
    expect_still_others(6);
    room.replug(GetParam(), 0.011);
    expect_relock(0.7);
    EXPECT_EQ(room.keeper.timing(GetParam()).segment, 1U);

    device.muted = true;
    expect_still_others(4);
    EXPECT_EQ(room.keeper.timing(1).hold, Hold::coasting);
    device.muted = false;
    expect_relock(0);

    room.replug(GetParam(), 0.0107, 96000);
    expect_relock(0.7);

    device.lose(0.0313);
    expect_relock(0.7);
    EXPECT_EQ(room.keeper.timing(GetParam()).segment, 3U);
}

INSTANTIATE_TEST_SUITE_P(Timekeeper, Fault, testing::Values(0, 1));

TEST(Timekeeper, FindsAFileFarFromItsTimestampsAndTheTimeThatEitherLosesUnannounced) {
    std::vector<Device> devices = three_devices();
    devices.pop_back();
    devices[1].latency_s = 1.9;
    for (Device& device : devices) {
        device.setup.stamps = Stamps::paced;
        device.stamps_show_losses = false;
    }
    Room room(devices);
    room.talking = {true, false};
    room.run(3);
    EXPECT_EQ(room.keeper.timing(1).hold, Hold::sound);
    room.run(5);
    for (const std::size_t loser : {1, 0}) {
        room.devices[loser].lose(0.12);
        EXPECT_LT(worst_errors_s(room, 0.8)[1 - loser], promised_s);
        EXPECT_LT(worst_error_s(room, 3), promised_s);
    }
}

TEST(Timekeeper, TakesNoChangeOfTalkerInADeadRoomForLostTime) {
    for (const Stamps stamps : {Stamps::driver, Stamps::paced}) {
        Room room({{{stamps}, 0, 0, {40, 190, 0}}, {{stamps}, 50e-6, 0.003, {190, 40, 0}}});
        for (Device& device : room.devices) {
            for (Echoes& echoes : device.echoes) echoes.taps.resize(1);
        }
        for (int turn = 0; turn < 6; ++turn) {
            room.talking = {turn % 2 == 0, turn % 2 == 1};
            const double error_s = worst_error_s(room, 5);
            // The first change passes for a loss until it comes back.
            if (turn >= 3) {
                EXPECT_LT(error_s, promised_s) << turn;
            }
        }
    }
}

TEST(Timekeeper, ReturnsAStrangerWhoSharedAJingleToItsTimestamps) {
    Room room({{{}, 0, 0, {40, 0, 0}}, {{Stamps::network}, 50e-6, 0.7, {190, 0, 0}}});
    room.talking = {true, false};
    room.run(6);
    EXPECT_EQ(room.keeper.timing(1).hold, Hold::sound);
    room.devices[1].direct = {0, 190, 0};
    room.talking = {true, true};
    room.run(5);
    EXPECT_EQ(room.keeper.timing(1).hold, Hold::timestamps);
    EXPECT_EQ(room.keeper.timing(1).alignment_s, 0);
}

TEST(Timekeeper, KeepsAPhoneStillWhenOnlyItsRouteChanges) {
    std::vector<Device> devices = three_devices();
    devices[1].setup.stamps = Stamps::network;
    devices[1].latency_s = 0.24;
    Room room(devices);
    room.talking = {true, false};
    room.run(8);
    room.devices[1].latency_s = 0.35;
    EXPECT_LT(worst_error_s(room, 3), promised_s);
    EXPECT_EQ(room.keeper.timing(1).segment, 0U);
}

TEST(Timekeeper, ReachesASourceThroughAnotherAndSaysWhenNoneSharesItsSound) {
    Room room({{{}, 0, 0, {40, 0, 0}}, {{}, 90e-6, 0.004, {0, 80, 0}}, {{}, -40e-6, 0.009, {200, 0, 0}}});
    room.talking = {true, true};
    room.run(8);
    EXPECT_EQ(room.keeper.timing(1).hold, Hold::timestamps);
    EXPECT_LT(room.keeper.timing(1).confidence, 0.1);
    EXPECT_NEAR(room.error_s(1, 2), 0.004, 1e-6);

    // A door opens, and the third device hears both talkers.
    room.devices[2].direct[1] = 290;
    room.devices[2].echoes[1] = [] {
        std::minstd_rand random(5);
        return Echoes(290, 0.5F, random);
    }();
    room.run(3);
    EXPECT_EQ(room.keeper.timing(1).hold, Hold::sound);
    EXPECT_EQ(room.keeper.timing(1).partner, 2U);
    room.run(9);
    EXPECT_NEAR(room.error_s(1, 1, 2), -160.0 / true_rate, promised_s);
}

TEST(Timekeeper, CoastsThroughSilenceWithinItsGrowingUncertainty) {
    std::vector<Device> devices = three_devices();
    devices.pop_back();
    Room room(devices);
    room.talking = {true, false};
    room.run(10);
    room.talking = {};
    double before_s = room.keeper.timing(1).fit.uncertainty_s;
    for (const double seconds : {10, 30, 60}) {
        room.run(seconds);
        const SourceTiming& timing = room.keeper.timing(1);
        EXPECT_EQ(timing.hold, Hold::coasting);
        EXPECT_GT(timing.fit.uncertainty_s, 1.2 * before_s);
        EXPECT_LT(std::abs(room.error_s(1)), timing.fit.uncertainty_s);
        before_s = timing.fit.uncertainty_s;
    }
    room.talking = {true, false};
    room.run(2);
    EXPECT_LT(worst_error_s(room, 2), promised_s);
    EXPECT_EQ(room.keeper.timing(1).segment, 0U);
}

TEST(Timekeeper, NeedsNoMoreMemoryAsTimePasses) {
    std::vector<Device> devices = three_devices();
    devices.pop_back();
    Room room(devices);
    const auto bytes_after = [&](int turns) {
        for (int turn = 0; turn < turns; ++turn) {
            room.talking = {turn % 2 == 0, turn % 2 == 1};
            room.devices[1].lose(0.01);
            room.run(6);
        }
        return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd);
    };
    const double early = bytes_after(4);
    EXPECT_LT(bytes_after(12) - early, 400e3);  // Two more fingerprints. A second of one track is 100 kB.
}

/// The calls' power in a device's sound over what is left of it, in dB. The canceller must not allocate.
double cancelled_db(Room& room, std::size_t index, double seconds) {
    double before = 0;
    double after = 0;
    room.run(seconds, [&] {
        Device& device = room.devices[index];
        for (const float sample : device.block) before += sample * sample;
        const double step_s = 1.0 / device.sample_rate;
        const std::size_t allocated = allocations;
        room.keeper.cancellers(index).front().subtract(device.device_s() - std::ssize(device.block) * step_s, step_s,
                                                       device.block);
        EXPECT_EQ(allocations, allocated);
        for (const float sample : device.block) after += sample * sample;
    });
    return 10 * std::log10(before / after);
}

TEST(Timekeeper, LocksASilentRoomFromTwoSecondsOfCallsAndCancelsThem) {
    std::vector<Device> devices = three_devices();
    devices[1].setup.stamps = Stamps::network;
    devices[1].latency_s = 1.43;
    devices[1].plugged = false;
    Room room(devices, TimingMode::active);
    room.run(3.37);
    room.replug(1, 1.43);
    room.run(2);
    for (const std::size_t i : {1, 2}) {
        EXPECT_EQ(room.keeper.timing(i).hold, Hold::calls);
        EXPECT_NEAR(room.error_s(i, 2), 0, 30e-6);
    }
    room.run(3);
    EXPECT_LT(worst_error_s(room, 1, 2), promised_s);
    for (const std::size_t i : {0, 1, 2}) EXPECT_GT(cancelled_db(room, i, 1.4), 20) << i;

    // Speech 20 dB above the calls neither moves a stem nor spoils what was learnt.
    room.talking = {true, false};
    EXPECT_LT(worst_error_s(room, 6, 2), promised_s);
    room.talking = {};
    room.run(0.4);
    EXPECT_GT(cancelled_db(room, 1, 1.4), 20);
}

TEST(Timekeeper, CallsOnlyInDoubtAndNeverOverSpeech) {
    std::vector<Device> devices = three_devices();
    devices.pop_back();
    Room room(devices, TimingMode::hybrid);
    const auto loudest_call = [&](double seconds) {
        float peak = 0;
        room.run(seconds, [&] { peak = std::max(peak, room.played_peak); });
        return peak;
    };
    const auto wait_for_a_call = [&] {
        for (int i = 0; i < 6000 && room.played_peak == 0; ++i) room.run(0.01);
        return room.played_peak > 0;
    };
    room.talking = {true, false};
    EXPECT_EQ(loudest_call(10), 0);
    room.talking = {};
    EXPECT_EQ(loudest_call(5), 0);
    ASSERT_TRUE(wait_for_a_call());
    room.run(3);
    EXPECT_NE(room.keeper.timing(1).hold, Hold::coasting);
    EXPECT_LT(worst_error_s(room, 3), promised_s);
    EXPECT_EQ(loudest_call(5), 0);

    ASSERT_TRUE(wait_for_a_call());
    room.run(std::ceil(room.now_s() * 4) / 4 - room.now_s());
    room.talking = {false, true};
    room.run(0.08);
    EXPECT_EQ(loudest_call(6), 0);
    EXPECT_LT(worst_error_s(room, 1), promised_s);
}

}  // namespace
}  // namespace fieldloom::audio::test
