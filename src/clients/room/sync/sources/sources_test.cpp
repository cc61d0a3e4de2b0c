#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "fieldloom/clients/room/sync/sources/card_layout.hpp"
#include "fieldloom/clients/room/sync/sources/channel_survey.hpp"
#include "fieldloom/clients/room/sync/sources/clip_maps.hpp"
#include "fieldloom/clients/room/sync/sources/devices.hpp"
#include "fieldloom/clients/room/sync/text.hpp"

namespace fieldloom::clients::room {
namespace {

using Names = std::vector<std::string>;

/// Clips of one format, ten seconds long, that start where they are said to.
Names devices_of(const std::vector<std::pair<std::string, double>>& starts) {
    std::vector<Clip> clips;
    std::vector<Take> takes;
    for (const auto& [path, start_s] : starts) {
        takes.push_back({{{clips.size()}}});
        clips.push_back(
            {.input = "/shoot/" + path,
             .placement = {.status = audio::SyncStatus::locked, .map = audio::TimeMap::shifted(start_s, 10)}});
    }
    Names found;
    for (const Device& device : group_devices(takes, clips)) {
        found.push_back(device.lane_names.front());
        for (const std::size_t take : device.takes) found.back() += " " + std::to_string(take);
    }
    return found;
}

TEST(Devices, ACardIsOneDeviceAcrossItsNumberedFolders) {
    EXPECT_EQ(devices_of({{"A/DCIM/100CANON/MVI_9999.MP4", 0},
                          {"A/DCIM/101CANON/MVI_0001.MP4", 20},
                          {"B/PRIVATE/M4ROOT/CLIP/C0001.MP4", 40},
                          {"H6/FOLDER01/ZOOM0001/ZOOM0001.WAV", 0},
                          {"H6/FOLDER01/ZOOM0002/ZOOM0002.WAV", 30}}),
              (Names{"A 0 1", "B 2", "H6 3 4"}));
}

TEST(Devices, FilesThatOverlapAreNeverOneDevice) {
    EXPECT_EQ(devices_of({{"rec1.wav", 0}, {"rec2.wav", 8}, {"rec3.wav", 16}}), (Names{"rec1 0", "rec2 1", "rec3 2"}));
    EXPECT_EQ(devices_of({{"sound/ann.wav", 0}, {"sound/bob.wav", 1}, {"c.wav", 0}}), (Names{"ann 0", "bob 1", "c 2"}));
}

TEST(Devices, NamesTellDevicesInOneFolderApart) {
    EXPECT_EQ(devices_of({{"cam1.mp4", 0}, {"cam2.mp4", 20}}), (Names{"cam1 0", "cam2 1"}));
    EXPECT_EQ(devices_of({{"left.mp4", 0}, {"left (2).mp4", 20}, {"right.mp4", 40}}), (Names{"left 0 1", "right 2"}));
    EXPECT_EQ(devices_of({{"A01_001.mp4", 0}, {"A01_002.mp4", 20}, {"A02_001.mp4", 5}, {"A02_002.mp4", 25}}),
              (Names{"A01 0 1", "A02 2 3"}));
    EXPECT_EQ(devices_of({{"C0001.MP4", 0}, {"C0002.MP4", 20}, {"C0417.MP4", 5}, {"C0418.MP4", 25}}),
              (Names{"C0001 0 1", "C0417 2 3"}));
}

TEST(Devices, FoldersOfTakesAndOfOneCamerasCardsAreNotDevices) {
    EXPECT_EQ(devices_of({{"Cam A/card 1/C0001.MP4", 0},
                          {"Cam A/card 2/C0001.MP4", 20},
                          {"cameras/card1/C0001.MP4", 0},
                          {"cameras/card2/C0001.MP4", 20}}),
              (Names{"Cam A 0 1", "card1 2", "card2 3"}));
    EXPECT_EQ(devices_of({{"take1/left.mp4", 0}, {"take1/right.mp4", 1}, {"take2/left.mp4", 20}}),
              (Names{"left 0 2", "right 1"}));
}

TEST(Devices, ARestartMayBeNamedInWords) {
    EXPECT_EQ(devices_of({{"ep1 left.mp4", 0}, {"ep1 right first.mp4", 0}, {"ep1 right again.mp4", 20}}),
              (Names{"ep1 left 0", "ep1 right 1 2"}));
    EXPECT_EQ(devices_of({{"cam1a.mp4", 0}, {"cam1b.mp4", 20}, {"cam2.mp4", 40}}), (Names{"cam1 0 1", "cam2 2"}));
    EXPECT_EQ(devices_of({{"cam_a.mp4", 0}, {"cam_b.mp4", 20}}), (Names{"cam_a 0", "cam_b 1"}));
}

TEST(Devices, EqualNamesInDifferentFoldersTakeTheFoldersNames) {
    EXPECT_EQ(devices_of({{"host/audio.wav", 0}, {"guest/audio.wav", 20}}), (Names{"host 0", "guest 1"}));
}

TEST(Devices, AFolderNamesItsDeviceUnlessTheFileSaysMore) {
    EXPECT_EQ(devices_of({{"Petra/New Recording 3.m4a", 0}, {"sound/ann.wav", 0}, {"more/mic 2.wav", 0}}),
              (Names{"Petra 0", "ann 1", "mic 2 2"}));
}

TEST(CardLayout, KnowsChaptersAndMixes) {
    EXPECT_TRUE(is_next_chapter("GX010042.MP4", "GX020042.MP4"));
    EXPECT_TRUE(is_next_chapter("GOPR0042.MP4", "GP010042.MP4"));
    EXPECT_FALSE(is_next_chapter("GX010042.MP4", "GX010043.MP4"));
    for (const char* name : {"MixL", "Mix R", "ZOOM0001_LR", "MASTER", "TrL"}) EXPECT_TRUE(is_mix_name(name)) << name;
    for (const char* name : {"", "Lav L", "remix", "ZOOM0001_Tr1", "Quizmaster"})
        EXPECT_FALSE(is_mix_name(name)) << name;
}

/// Channels that are these sums of three talkers, who take turns, and of a steady hiss of each channel's own.
ChannelSurvey survey_of(const std::vector<std::array<float, 4>>& gains, unsigned seed) {
    std::mt19937 random(seed);
    std::normal_distribution<float> noise;
    std::vector<float> samples;
    for (int frame = 0; frame < 120'000; ++frame) {
        const float voice = noise(random);
        for (const auto& gain : gains) samples.push_back(gain[frame / 40'000] * voice + gain[3] * noise(random));
    }
    ChannelSurvey survey(static_cast<int>(gains.size()));
    survey.add(samples);
    return survey;
}

TEST(ChannelSurvey, TellsMicrophonesFromMixesCopiesAndDeadInputs) {
    using enum ChannelRole;
    for (unsigned seed = 1; seed <= 3; ++seed) {
        const ChannelSurvey survey = survey_of({{0.73F, 0.37F, 0.1F, 0},  // 0.7 and 0.3 of the next two
                                                {1, 0.1F, 0.1F, 0},
                                                {0.1F, 1, 0.1F, 0},
                                                {1e-4F, 1e-4F, 1e-3F, 0},  // 60 dB down, but alive
                                                {-0.5F, -0.05F, -0.05F, 0},
                                                {0, 0, 0, 1e-4F},
                                                {0, 0, 0, 0}},
                                               seed);
        EXPECT_EQ(survey.roles(std::vector<bool>(7)),
                  (std::vector{mix, microphone, microphone, microphone, copy, dead, dead}));
    }
}

TEST(ChannelSurvey, AMixThatIsAllThereIsStays) {
    const ChannelSurvey survey = survey_of({{1, 0.5F, 0, 0}, {0.5F, 1, 0, 0}}, 1);
    EXPECT_EQ(survey.roles({true, true}), std::vector(2, ChannelRole::microphone));
    EXPECT_EQ(survey.roles({true, false}), (std::vector{ChannelRole::mix, ChannelRole::microphone}));
}

TEST(ChannelSurvey, RealStereoIsNeverMonoHoweverBriefOrFaint) {
    EXPECT_TRUE(survey_of({{1, 1, 1, 0}, {1, 1, 0.99F, 0}}, 1).is_mono_in_stereo());
    EXPECT_FALSE(survey_of({{1, 1, 1, 0}, {1, 1, 0.5F, 0}}, 1).is_mono_in_stereo());
    EXPECT_FALSE(survey_of({{1, 1, 1, 1e-3F}, {1, 1, 1, 1e-3F}}, 1).is_mono_in_stereo());
}

/// Sound from container second 1.4 and timeline second 5, which loses 0.3 s after 20 s.
const audio::TimeMap sound_with_dropout{{{{{0, 5}, {20, 25}}}, {{{20, 25.3}, {40, 45.3}}}}};
const media::VideoInfo picture{.start_s = 1.5, .duration_s = 39};

TEST(PictureMap, RunsOnWhereTimestampsOwnUpToLostSound) {
    const std::vector<media::Stamp> stamps{{0, 1.4}, {20.1, 21.8}};
    const audio::TimeMap map = picture_map(sound_with_dropout, stamps, picture);
    ASSERT_EQ(map.segments.size(), 1);
    for (const double container_s : {1.5, 21.0, 21.5, 22.0, 40.5})
        EXPECT_NEAR(map.reference_s(container_s), container_s + 3.6, 1e-9);
}

TEST(PictureMap, JumpsWithTheSoundWhereTheyDoNot) {
    const std::vector<media::Stamp> stamps{{0, 1.4}};
    const audio::TimeMap map = picture_map(sound_with_dropout, stamps, picture);
    EXPECT_NEAR(map.start_s(), 5.1, 1e-9);
    EXPECT_NEAR(map.reference_s(21.3), 24.9, 1e-9);
    EXPECT_NEAR(map.reference_s(21.5), 25.4, 1e-9);
    EXPECT_FALSE(map.source_s(25.15));
    EXPECT_NEAR(map.end_s(), 44.4, 1e-9);
}

TEST(Text, NamesSortAndPrintAsPeopleExpect) {
    EXPECT_TRUE(natural_less("take2", "take10"));
    EXPECT_FALSE(natural_less("take10", "take002"));
    EXPECT_EQ(printable("é\x1b[2J\xff"), "é\uFFFD[2J\uFFFD");
    EXPECT_EQ(clock_text(3599.96), "1:00:00.0");
    EXPECT_EQ(clock_text(-63.25, 2), "-1:03.25");
}

}  // namespace
}  // namespace fieldloom::clients::room
