#include "fieldloom/room/director.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

namespace fieldloom::room {
namespace {

using audio::Speech;
constexpr std::size_t wide = 2;
const Pairing two_close_ups{{{0, 0}, {1, 1}}, wide};

std::vector<CameraFootage> always_recording(std::size_t count) {
    return {count, {.recorded = {{0, 1e4}}}};
}

/// Such as "2@0 0@1": each shot's camera and the second nearest its start.
std::string summary(const std::vector<Cut>& cuts) {
    std::string text;
    for (const Cut& cut : cuts) {
        text += (cut.camera ? std::to_string(*cut.camera) : "-") + "@" + std::to_string(std::lround(cut.start_s)) + " ";
    }
    return text.substr(0, text.size() - 1);
}

std::string cuts_for(const std::vector<Speech>& speech, double end_s,
                     const std::vector<CameraFootage>& cameras = always_recording(3),
                     const Pairing& pairing = two_close_ups) {
    return summary(direct(speech, cameras, pairing, {0, end_s}));
}

TEST(Director, OpensWideAndCutsJustBeforeEachTalker) {
    const std::vector<Speech> speech{{0, 3, 8}, {1, 9, 15}};
    const auto cuts = direct(speech, always_recording(3), two_close_ups, {0, 20});
    ASSERT_EQ(summary(cuts), "2@0 0@3 1@9");
    EXPECT_DOUBLE_EQ(cuts[2].start_s, 9 - DirectorStyle{}.lead_s);
}

TEST(Director, IgnoresAWordOfAgreementAndAShortOverlap) {
    EXPECT_EQ(cuts_for({{0, 0, 10.4}, {1, 4, 4.6}, {1, 10, 15}}, 20), "0@0 1@10");
}

TEST(Director, GoesWideForCrosstalkAndForATalkerWithNoCamera) {
    EXPECT_EQ(cuts_for({{0, 0, 10}, {1, 6, 14}, {5, 15, 20}}, 20), "0@0 2@6 1@10 2@15");
    EXPECT_EQ(cuts_for({{0, 0, 10}, {1, 6, 14}, {5, 15, 20}}, 20, always_recording(2), {two_close_ups.shots}),
              "0@0 1@10");
}

TEST(Director, BridgesAGapAndShowsNothingOnlyWhereNothingRecorded) {
    auto cameras = always_recording(3);
    cameras[0].recorded = {{0, 5}, {9, 20}, {30, 35}, {35, 40}};
    cameras[1].recorded = {{0, 26}};
    cameras[wide].recorded = {{0, 23}};
    EXPECT_EQ(cuts_for({{0, 0, 40}}, 40, cameras), "0@0 2@5 0@9 2@20 1@23 -@26 0@30");
}

TEST(Director, BridgesAGapWithASecondAngleBeforeTheWideShot) {
    auto cameras = always_recording(4);
    cameras[0].recorded = {{0, 5}, {15, 20}};
    cameras[3].recorded = {{0, 10}};
    EXPECT_EQ(cuts_for({{0, 0, 20}}, 20, cameras, {{{0, 0}, {1, 1}, {0, 3}}, wide}), "0@0 3@5 2@10 0@15");
}

TEST(Director, DoesNotMissTheFirstWordForAWideCameraThatStartsLate) {
    auto cameras = always_recording(3);
    cameras[wide].recorded = {{1, 20}};
    EXPECT_EQ(cuts_for({{1, 3.4, 10}}, 10, cameras), "0@0 1@3");
}

TEST(Director, BreaksAMonologue) {
    EXPECT_EQ(cuts_for({{0, 0, 125}}, 125), "0@0 2@60 0@62 2@121 0@123");
    EXPECT_EQ(cuts_for({{0, 0, 125}}, 125, always_recording(1), {}), "0@0");
}

bool records(const CameraFootage& camera, double start_s, double end_s) {
    return std::ranges::any_of(camera.recorded, [&](Stretch s) { return s.start_s <= start_s && end_s <= s.end_s; });
}

TEST(Director, KeepsItsRulesOnRandomShoots) {
    const DirectorStyle style;
    for (unsigned seed = 0; seed < 200; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        const auto about = [&](double mean_s) { return std::exponential_distribution(1 / mean_s)(random); };
        std::vector<Speech> speech;
        for (double at_s = 0; at_s < 600;) {
            speech.push_back({random() % 3, at_s, at_s + about(seed % 2 == 0 ? 3 : 40)});
            at_s = std::max(at_s, speech.back().end_s + about(1) - 1);
        }
        std::vector<CameraFootage> cameras(3);
        for (CameraFootage& camera : cameras) {
            for (double at_s = about(5); at_s < 600;) {
                camera.recorded.push_back({at_s, at_s + about(60)});
                at_s = camera.recorded.back().end_s + about(20);
            }
        }
        double reached_s = 0;
        for (const Cut& cut : direct(speech, cameras, two_close_ups, {0, 600})) {
            ASSERT_EQ(cut.start_s, reached_s);
            ASSERT_GT(cut.end_s, cut.start_s);
            reached_s = cut.end_s;
            if (!cut.camera) {
                const double middle_s = (cut.start_s + cut.end_s) / 2;
                for (const CameraFootage& camera : cameras) EXPECT_FALSE(records(camera, middle_s, middle_s));
                continue;
            }
            const CameraFootage& camera = cameras[*cut.camera];
            EXPECT_TRUE(records(camera, cut.start_s, cut.end_s));
            const bool forced = cut.end_s == 600 || !records(camera, cut.start_s, cut.end_s + 1e-9);
            EXPECT_TRUE(forced || cut.end_s - cut.start_s > style.shortest_shot_s - 1e-9);
        }
        EXPECT_EQ(reached_s, 600);
    }
}

/// Three talkers in turns of 6 s, and cameras that move more by `liveliness[talker]` while each speaks.
class CameraPairing : public testing::TestWithParam<unsigned> {
protected:
    CameraPairing() {
        for (std::size_t turn = 0; turn < 18; ++turn) speech.push_back({turn % 3, 6.5 * turn, 6.5 * turn + 6});
    }

    CameraFootage camera(std::array<float, 3> liveliness, float unit = 1) {
        CameraFootage footage{.recorded = {{0, 120}}};
        std::vector<Stretch> stretches;
        for (const Round round : rounds) {
            std::ranges::copy(stretches_to_watch(speech, footage.recorded, round), std::back_inserter(stretches));
        }
        std::ranges::sort(stretches, {}, &Stretch::start_s);
        for (const Stretch watched : stretches) {
            const float mood = std::lognormal_distribution(0.F, 0.2F)(random);
            for (int i = 0; watched.start_s + 0.2 * i < watched.end_s; ++i) {
                const double time_s = watched.start_s + 0.2 * i;
                const float flash = random() % 50 == 0 ? 100 : 0;
                const float moved = (1 + liveliness[static_cast<std::size_t>(time_s / 6.5) % 3]) * mood;
                footage.motion.push_back(
                    {time_s, unit * (moved * std::lognormal_distribution(0.F, 0.4F)(random) + flash)});
            }
        }
        return footage;
    }

    /// For each camera, its talkers as letters and a star if it is the wide one.
    std::string pairing_of(const std::vector<CameraFootage>& cameras, const Pairing& given = {}) {
        const Pairing pairing = pair_cameras(speech, cameras, given);
        std::string text;
        for (std::size_t index = 0; index < cameras.size(); ++index) {
            text += '[';
            for (const Pairing::Shot& shot : pairing.shots) {
                if (shot.camera == index) text += (shot.given ? "ABC" : "abc")[shot.microphone];
            }
            text += pairing.wide == index ? "*]" : "]";
        }
        return text;
    }

    std::mt19937 random{GetParam()};
    std::vector<Speech> speech;
    std::vector<Round> rounds{Round::first, Round::second};
};

TEST_P(CameraPairing, FindsCloseUpsAndAWideShotThatIsNearerToOneTalker) {
    EXPECT_EQ(
        pairing_of({camera({0, 0, 2}, 100), camera({2, 1.2F, 1}), camera({2, 0, 0}), camera({0, 1.5F, 0}, 0.01F)}),
        "[c][*][a][b]");
}

TEST_P(CameraPairing, GivesAGuestNoCameraAndDoesNotTakeASecondAngleForTheWideShot) {
    EXPECT_EQ(pairing_of({camera({5, 0, 0}), camera({0, 3, 0}), camera({2.5F, 0, 0}), camera({1.5F, 1.5F, 0})}),
              "[a][b][a][*]");
}

TEST_P(CameraPairing, DoesNotGiveAGuestTheCameraOfAListenerWhoFidgets) {
    EXPECT_EQ(pairing_of({camera({5, 0, 1.5F}), camera({0, 3, 0}), camera({1.5F, 1.5F, 0})}), "[a][b][*]");
}

TEST_P(CameraPairing, FindsAWideShotInWhichOneTalkerHardlyMoves) {
    EXPECT_EQ(pairing_of({camera({3, 0, 0}), camera({0, 3, 0}), camera({3, 1.3F, 0})}), "[a][b][*]");
}

TEST_P(CameraPairing, SharesATwoShotAndKeepsWhatTheUserGave) {
    EXPECT_EQ(pairing_of({camera({2, 2, 0}), camera({0, 0, 2})}), "[ab][c]");
    EXPECT_EQ(pairing_of({camera({2, 0, 0}), camera({0, 2, 0}), camera({0, 0, 2})}, {{{1, 0, true}}, 1}), "[B][*][c]");
}

TEST_P(CameraPairing, TheFirstRoundSettlesOnlyWhatItGetsRight) {
    rounds = {Round::first};
    int settled = 0;
    for (int shoot = 0; shoot < 20; ++shoot) {
        std::vector cameras{camera({3, 0, 0}), camera({0, 3, 0}), camera({0, 0, 3}), camera({1.5F, 1.2F, 1})};
        if (is_pairing_plain(speech, cameras)) {
            ++settled;
            EXPECT_EQ(pairing_of(cameras), "[a][b][c][*]");
        }
        cameras[3] = camera({2.5F, 0, 0});
        EXPECT_FALSE(is_pairing_plain(speech, cameras)) << "a second angle";
        cameras.erase(cameras.begin() + 2, cameras.end());
        EXPECT_FALSE(is_pairing_plain(speech, cameras)) << "a talker with no camera";
    }
    EXPECT_GE(settled, 15);
}

INSTANTIATE_TEST_SUITE_P(Seeds, CameraPairing, testing::Range(0U, 5U));

}  // namespace
}  // namespace fieldloom::room
