// The spectrum program and its encoder, as FFmpeg's own programs read the file back.
#include "fieldloom/clients/room/program/program.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <numeric>
#include <random>

#include "fieldloom/assets/wav.hpp"
#include "fieldloom/clients/room/program/parts.hpp"
#include "fieldloom/clients/room/program/spectrum.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/media/program_encoder.hpp"

namespace fieldloom::clients::room {
namespace {

namespace fs = std::filesystem;

class Program : public testing::Test {
protected:
    Program() { fs::create_directories(folder); }
    ~Program() override { fs::remove_all(folder); }

    /// What a command writes, with the program's path in place of {}.
    template <class Item>
    std::vector<Item> output_of(fmt::format_string<std::string> command) const {
        std::FILE* pipe = popen(fmt::format(command, fmt::format("'{}'", program.string())).c_str(), "r");
        std::vector<Item> items;
        for (Item item{}; std::fread(&item, sizeof item, 1, pipe) == 1;) items.push_back(item);
        EXPECT_EQ(pclose(pipe), 0);
        return items;
    }

    std::string codecs() const {
        const auto names = output_of<char>("ffprobe -v error -of csv=p=0 -show_entries stream=codec_name {}");
        return {names.begin(), names.end()};
    }

    std::vector<float> sound() const { return output_of<float>("ffmpeg -v error -i {} -ac 1 -f f32le -"); }

    const fs::path folder = fs::temp_directory_path() / fmt::format("fieldloom-program-{}", getpid());
    const fs::path program = folder / "take: 1.mp4";
};

TEST_F(Program, LanesOfAnyLevelPulseWithTheSoundAndAGapIsDark) {
    constexpr int rate = 44100;
    constexpr int width = 320;
    constexpr int height = 180;
    constexpr double stems_start_s = -1;
    constexpr double from_s = 0.5;
    constexpr std::array pulse_frames{12, 40};
    ProgramSetup setup{.stems_start_s = stems_start_s, .range = {from_s, from_s + 2}, .format = {width, height}};
    for (const float level : {0.5F, 0.002F, 0.05F}) {
        std::mt19937 random(5);
        std::normal_distribution<float> noise(0, level / 4);
        std::vector<float> samples(std::size_t{4} * rate);
        for (float& sample : samples) sample = noise(random) / 300;
        for (const int frame : pulse_frames) {
            const auto first = std::lround((from_s + (frame + 0.4) / 30 - stems_start_s) * rate);
            std::generate_n(samples.begin() + first, rate / 200, [&] { return noise(random); });
        }
        const fs::path stem = folder / fmt::format("{}.wav", level);
        // The lane is the second channel, and the first is silent.
        std::vector<float> stereo;
        for (const float sample : samples) stereo.insert(stereo.end(), {0, sample});
        assets::WavWriter writer(stem, {.sample_rate = rate, .channels = 2});
        writer.write(stereo);
        writer.commit();
        setup.lanes.push_back({stem, "", {audio::TimeMap::shifted(stems_start_s, 4)}, 1, 1});
    }
    setup.mix = setup.lanes[0].stem;
    // The last device starts late, in frame 30, between the pulses.
    setup.lanes[2].maps = {audio::TimeMap::shifted(from_s + 1, 1.5)};

    const ProgramRecord record = write_program(setup, *make_spectrum_client(setup), program);
    EXPECT_EQ(record.frames, 60);
    EXPECT_EQ(record.lowerings, (decltype(record.lowerings){{"tubes", 60}, {"label", 180}}));
    EXPECT_TRUE(record.deferrals.empty());

    const auto luma = output_of<std::uint8_t>("ffmpeg -v error -i {} -vf extractplanes=y -f rawvideo -");
    ASSERT_EQ(luma.size(), 60 * width * height);
    // In the lower part of the picture, the middle of each third holds one lane alone.
    const auto pixels_above = [&](int code, int frame, int lane) {
        int count = 0;
        for (int y = height / 2; y < height; ++y) {
            const auto row = luma.begin() + (frame * height + y) * width + (6 * lane + 1) * width / 18;
            count += std::count_if(row, row + 4 * width / 18, [&](int pixel) { return pixel > code; });
        }
        return count;
    };
    for (int lane = 0; lane < 3; ++lane) {
        for (const int frame : pulse_frames) {
            if (lane == 2 && frame < 30) continue;
            EXPECT_GT(pixels_above(170, frame, lane), 30) << lane;
            EXPECT_EQ(pixels_above(170, frame - 2, lane), 0) << lane;
        }
    }
    EXPECT_EQ(pixels_above(50, 29, 2), 0);
    EXPECT_GT(pixels_above(50, 30, 2), 50);

    const std::vector<float> heard = sound();
    const auto onset = std::ranges::find_if(heard, [](float sample) { return std::abs(sample) > 0.05; });
    EXPECT_NEAR(static_cast<double>(onset - heard.begin()) / 48000, (pulse_frames[0] + 0.4) / 30, 0.001);
}

class Encoding : public Program {
protected:
    media::ProgramEncoderSetup setup{.output = program,
                                     .width = 64,
                                     .height = 32,
                                     .rate_numerator = 30000,
                                     .rate_denominator = 1001,
                                     .sound_rate = 192000,
                                     .read_sound = [](std::int64_t first_frame, std::span<float> interleaved) {
                                         for (std::int64_t at = 0; at < std::ssize(interleaved); ++at) {
                                             interleaved[at] = first_frame + at / 2 == 192000 ? 1 : 0;
                                         }
                                     }};
    // BT.709's full red, in rows with padding.
    const std::vector<std::uint8_t> luma = std::vector<std::uint8_t>(std::size_t{80} * 32, 63);
    const std::vector<std::uint8_t> blue = std::vector<std::uint8_t>(std::size_t{40} * 16, 102);
    const std::vector<std::uint8_t> red = std::vector<std::uint8_t>(std::size_t{40} * 16, 240);
    const media::PicturePlanes planes{{luma.data(), blue.data(), red.data()}, {80, 40, 40}};
};

TEST_F(Encoding, WritesATaggedFileWithItsIndexFirstAndSoundExactToTheSample) {
    media::ProgramEncoder encoder(setup);
    for (int frame = 0; frame < 60; ++frame) encoder.add_picture(planes);
    EXPECT_FALSE(fs::exists(program));
    encoder.finish();

    const auto probed = output_of<char>(
        "ffprobe -v error -of csv=p=0 -show_entries stream=codec_name,pix_fmt,color_range,color_space,color_transfer,"
        "color_primaries,avg_frame_rate,duration {}");
    EXPECT_EQ(std::string(probed.begin(), probed.end()),
              "h264,yuv420p,tv,bt709,bt709,bt709,30000/1001,2.002000\naac,0/0,2.002000\n");
    const auto bytes = output_of<char>("cat {}");
    const std::string_view file(bytes.data(), bytes.size());
    EXPECT_LT(file.find("moov"), file.find("mdat"));
    const auto rgb = output_of<std::uint8_t>("ffmpeg -v error -i {} -frames:v 1 -pix_fmt rgb24 -f rawvideo -");
    EXPECT_TRUE(rgb.at(0) > 250 && rgb.at(1) < 4 && rgb.at(2) < 4);
    const std::vector<float> heard = sound();
    EXPECT_EQ(std::ranges::max_element(heard) - heard.begin(), 48000);
}

TEST_F(Encoding, ARecordingOpensBeforeItsFirstPictureAndKeepsItsSoundInStep) {
    setup.live = true;
    media::ProgramEncoder encoder(setup);
    for (int frame = 0; frame < 60; ++frame) {
        if (frame == 0 || frame == 5 || frame == 20) {
            EXPECT_EQ(codecs(), "h264\naac\n") << frame;
        }
        encoder.add_picture(planes);
    }
    encoder.finish();
    const auto heard = output_of<float>("ffmpeg -v error -copyts -i {} -af atrim=0 -ac 1 -f f32le -");
    EXPECT_EQ(std::ranges::max_element(heard) - heard.begin(), 48000);
    EXPECT_THROW(media::ProgramEncoder{setup}, core::Failure);
    EXPECT_EQ(output_of<char>("ffmpeg -v error -i {} -s 2x2 -pix_fmt gray -fps_mode passthrough -f rawvideo -").size(),
              4 * 60);
}

TEST_F(Encoding, ARecordingOpensIfTheDiskHasNoRoomForItsFirstFragment) {
    setup.live = true;
    media::ProgramEncoder encoder(setup);
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit full{fs::file_size(program) + 200, usual.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &full);
    EXPECT_THROW(for (int frame = 0; frame < 60; ++frame) encoder.add_picture(planes), core::Failure);
    setrlimit(RLIMIT_FSIZE, &usual);
    std::signal(SIGXFSZ, handler);
    EXPECT_EQ(codecs(), "h264\naac\n");
}

TEST_F(Encoding, LeavesNothingBehindWhenItIsNotFinished) {
    media::ProgramEncoder(setup).add_picture(planes);
    EXPECT_TRUE(fs::is_empty(folder));
    setup.output = folder / "absent" / "program.mp4";
    EXPECT_THROW(media::ProgramEncoder{setup}, core::Failure);
}

}  // namespace
}  // namespace fieldloom::clients::room
