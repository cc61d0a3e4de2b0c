#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <numeric>
#include <random>

#include "fieldloom/media/packet_decoder.hpp"
#include "fieldloom/media/video_reader.hpp"
#include "fieldloom/media/video_survey.hpp"

namespace fieldloom::media {
namespace {

using Bytes = std::vector<std::uint8_t>;

constexpr double least_psnr_db = 45;
constexpr std::string_view h264 = "-c:v libx264 -preset veryfast -g 20 -sc_threshold 0 -colorspace bt709";

Bytes read_all(const std::filesystem::path& path) {
    Bytes bytes(file_size(path));
    std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
    return bytes;
}

void write_all(const std::filesystem::path& path, const Bytes& bytes) {
    std::ofstream(path, std::ios::binary).write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
}

Bytes::iterator find_text(Bytes& bytes, std::string_view text) {
    return std::search(bytes.begin(), bytes.end(), text.begin(), text.end());
}

/// Of the worse of luma and chroma.
double psnr_db(const Bytes& one, const Bytes& other) {
    const auto part = [&](std::size_t from, std::size_t to) {
        double squares = 1e-9;
        for (std::size_t at = from; at < to; ++at) squares += std::pow(one[at] - other.at(at), 2);
        return 10 * std::log10(255.0 * 255 * static_cast<double>(to - from) / squares);
    };
    return std::min(part(0, one.size() / 3 * 2), part(one.size() / 3 * 2, one.size()));
}

/// Makes files with the ffmpeg program, which is also the truth for what they hold.
class Video : public testing::Test {
protected:
    void SetUp() override {
        std::string name = testing::TempDir() + "fieldloom-video-XXXXXX";
        folder_ = mkdtemp(name.data());
    }
    void TearDown() override { remove_all(folder_); }

    std::filesystem::path ffmpeg(std::string_view options, std::string_view name) const {
        std::filesystem::path path = folder_ / name;
        EXPECT_EQ(std::system(fmt::format("ffmpeg -v error -nostdin -y {} '{}'", options, path.string()).c_str()), 0);
        return path;
    }

    std::filesystem::path film(std::string_view options, std::string_view name, double seconds = 3) const {
        return ffmpeg(fmt::format("-f lavfi -i testsrc2=192x108:r=25:d={} {}", seconds, options), name);
    }

    std::vector<Bytes> decode(const std::filesystem::path& path, std::string_view filters, PictureFormat format) const {
        const Bytes all =
            read_all(ffmpeg(fmt::format("-v fatal -i '{}' -vf '{}' -fps_mode passthrough -pix_fmt nv12 -f rawvideo",
                                        path.string(), filters),
                            "truth"));
        const std::ptrdiff_t size = 3 * format.width * format.height / 2;
        std::vector<Bytes> frames;
        for (auto at = all.begin(); all.end() - at >= size; at += size) frames.emplace_back(at, at + size);
        return frames;
    }

    /// Reads every frame in order, and then jumps about.
    static void expect_frames(const std::filesystem::path& path, const std::vector<Bytes>& truth,
                              PictureFormat format) {
        ASSERT_GE(truth.size(), 25U);
        const VideoInfo video = probe(path).video.value_or(VideoInfo{});
        VideoReader reader(path, video, format);
        std::vector<std::size_t> order(truth.size());
        std::iota(order.begin(), order.end(), 0);
        std::mt19937 random(1);
        for (int jump = 0; jump < 25; ++jump) order.push_back(random() % truth.size());
        double worst_db = 99;
        for (const std::size_t frame : order) {
            // Anywhere within half a frame of its time, it is the nearest.
            const double off = std::uniform_real_distribution(-0.45, 0.45)(random);
            const Picture picture = reader.at(video.start_s + (frame + off) / format.rate.hz()).value_or(Picture{});
            ASSERT_TRUE(picture.nv12);
            worst_db = std::min(worst_db, psnr_db(*picture.nv12, truth[frame]));
            ASSERT_GE(worst_db, least_psnr_db) << "frame " << frame << ", given that of " << picture.time_s << " s";
        }
        RecordProperty("worst_psnr_db", fmt::format("{:.1f}", worst_db));
        EXPECT_FALSE(reader.met_damage());
    }

    static constexpr PictureFormat usual{192, 108, {25, 1}};

private:
    std::filesystem::path folder_;
};

struct Source {
    std::string file;
    std::string options;
    std::string truth = "null";  ///< FFmpeg's filters from the file to the picture.
    PictureFormat format{192, 108, {25, 1}};

    friend std::ostream& operator<<(std::ostream& out, const Source& source) { return out << source.file; }
};

/// Colour is converted at full resolution, by zimg, with each chroma sample standing for its four pixels.
std::string recolour(std::string_view filters, std::string_view depth = "") {
    return fmt::format(
        "scale=flags=neighbor:in_range=tv:out_range=tv,format=yuv444p{},{},format=yuv444p,"
        "scale=flags=area+accurate_rnd,format=yuv420p",
        depth, filters);
}

Source hdr(std::string_view name, std::string_view transfer) {
    // The pattern's white is at 800 cd/m², so most of the curve is used.
    return {
        fmt::format("{}.mov", name),
        fmt::format("-vf zscale=min=709:tin=709:pin=709:m=2020_ncl:p=2020:t={0}:npl=800,format=yuv420p10 -c:v "
                    "libx265 -preset ultrafast -x265-params log-level=none:keyint=20 -colorspace bt2020nc "
                    "-color_primaries bt2020 -color_trc {0}",
                    transfer),
        recolour("zscale=t=linear:npl=203:agamma=0,format=gbrpf32,zscale=p=709,tonemap=mobius:0.5:desat=0:peak=4.926,"
                 "zscale=t=709:m=709:r=limited:agamma=0",
                 "10")};
}

std::vector<Source> sources() {
    const auto with = [](std::string_view more) { return fmt::format("{} {}", h264, more); };
    const std::string from_601 = recolour("zscale=min=470bg:m=709");
    const std::string from_709 = "-color_trc bt709 -vf zscale=min=709:tin=709:pin=709:t=709:";
    const std::string to_709 = recolour("zscale=p=709:agamma=0,format=gbrp16,zscale=m=709:r=limited", "10");
    const std::string interlace = "-vf interlace=lowpass=off,setpts=N/25/TB -r 25 -flags +ildct+ilme";
    return {
        {"plain.mp4", with("")},
        {"open_gop.mp4", with("-x264-params open-gop=1")},
        {"late_start.mkv", with("-output_ts_offset 7.3")},
        {"no_index.ts", with("-output_ts_offset 4000")},
        {"raw.h264", with("")},
        {"rounded_times.mkv", with("-vf fps=30000/1001"), "null", {192, 108, {30000, 1001}}},
        {"browser.webm", "-c:v libvpx -deadline realtime -g 30 -live 1", from_601},
        {"mpeg2.mpg", "-c:v mpeg2video -bf 2 -q:v 3 -colorspace bt709"},
        {"prores.mov", "-c:v prores_ks -pix_fmt yuv422p10 -vf setparams=colorspace=bt709"},
        {"bt601.mp4", with("-colorspace smpte170m"), from_601},
        {"untagged_sd.mp4", with("-colorspace unknown"), from_601},
        {"untagged_hd.mp4", with("-vf scale=1280:32,setsar=1 -colorspace unknown"), "null", {1280, 32, {25, 1}}},
        {"full_range.mp4", with("-pix_fmt yuvj420p"), "zscale=rin=full:r=limited,format=yuv420p"},
        {"full_range_10_bit.mp4", with("-vf scale=out_range=pc -pix_fmt yuv420p10 -color_range pc"),
         "zscale=rin=full:r=limited,format=yuv420p"},
        {"webcam.avi", "-c:v mjpeg -pix_fmt yuvj422p", "scale=out_range=tv,format=yuv420p," + from_601},
        {"screen.mkv", "-c:v ffv1 -pix_fmt bgr0", "scale=out_color_matrix=bt709,format=yuv420p"},
        {"wide_gamut.mp4",
         with(from_709 + "m=2020_ncl:p=2020,format=yuv420p10 -colorspace bt2020nc -color_primaries bt2020"), to_709},
        {"display_p3.mp4", with(from_709 + "m=709:p=smpte432,format=yuv420p10 -color_primaries smpte432"), to_709},
        hdr("hlg", "arib-std-b67"),
        hdr("pq", "smpte2084"),
        {"anamorphic.mp4", with("-s 144x108 -aspect 16:9"), "scale=192:108"},
        {"four_by_three.mp4", with("-s 128x96 -aspect 4:3"), "scale=144:108,pad=192:108:24:0"},
        {"letterbox.mp4", with(""), "scale=128:72,pad=128:128:0:28", {128, 128, {25, 1}}},
        {"odd_size.mkv", with("-vf format=yuv444p,pad=193:109"), "crop=192:108:0:0"},
        {"interlaced.m2ts", with(interlace), "bwdif=send_frame"},
        {"fields.m2ts", with(interlace), "bwdif=send_field", {192, 108, {50, 1}}},
    };
}

class VideoSource : public Video, public testing::WithParamInterface<Source> {};

TEST_P(VideoSource, MatchesFfmpeg) {
    const Source& source = GetParam();
    const auto path = film(source.options, source.file);
    expect_frames(path, decode(path, source.truth, source.format), source.format);
}

INSTANTIATE_TEST_SUITE_P(Each, VideoSource, testing::ValuesIn(sources()),
                         [](const auto& test) { return std::filesystem::path(test.param.file).stem().string(); });

TEST_F(Video, HonoursAnEditList) {
    const auto whole = film(h264, "whole.mp4");
    const auto trimmed = ffmpeg(fmt::format("-ss 1.12 -i '{}' -c copy", whole.string()), "trimmed.mp4");
    std::vector<Bytes> truth = decode(whole, "null", usual);
    truth.erase(truth.begin(), truth.begin() + 28);
    expect_frames(trimmed, truth, usual);
}

TEST_F(Video, StandsUprightUnderEveryDisplayMatrix) {
    const auto path = film(h264, "turned.mp4", 1);
    Bytes bytes = read_all(path);
    const auto matrix = find_text(bytes, "tkhd") + 44;
    for (int variant = 0; variant < 8; ++variant) {
        SCOPED_TRACE(variant);
        const bool is_sideways = variant >= 4;
        const auto put = [&](int index, int sign) {  // Big-endian 16.16.
            matrix[4 * index] = sign < 0 ? 255 : 0;
            matrix[4 * index + 1] = static_cast<std::uint8_t>(sign);
        };
        for (const int index : {0, 1, 3, 4}) put(index, 0);
        put(is_sideways ? 1 : 0, (variant & 1) != 0 ? -1 : 1);
        put(is_sideways ? 3 : 4, (variant & 2) != 0 ? -1 : 1);
        write_all(path, bytes);
        const PictureFormat format = is_sideways ? PictureFormat{108, 192, usual.rate} : usual;
        expect_frames(path, decode(path, "null", format), format);
    }
}

TEST_F(Video, HoldsEachFrameOfAVariableRateUntilTheNext) {
    const auto kept = [](int frame) { return frame < 20 || (frame >= 60 && frame % 3 != 1); };
    const auto path =
        film(fmt::format("{} -vf 'select=lt(n\\,20)+gte(n\\,60)*not(eq(mod(n\\,3)\\,1))' -fps_mode passthrough", h264),
             "uneven.mp4", 4);
    const std::vector<Bytes> frames = decode(path, "null", usual);
    std::vector<Bytes> truth;
    for (int frame = 0, count = 0; frame < 100; ++frame) truth.push_back(frames.at((count += kept(frame)) - 1));
    expect_frames(path, truth, usual);
}

TEST_F(Video, DoesNotStutterWhereRoundedTimesTie) {
    const auto path = film(fmt::format("{} -vf fps=30000/1001", h264), "rounded.mkv");
    const PictureFormat format{192, 108, {30000, 1001}};
    VideoReader reader(path, probe(path).video.value_or(VideoInfo{}), format);
    int uneven_steps = 0;
    double last_s = 0;
    for (int frame = 0; frame < 80; ++frame) {
        const double time_s = reader.at((frame + 0.497) / format.rate.hz()).value_or(Picture{}).time_s;
        uneven_steps += static_cast<int>(frame > 0 && std::lround((time_s - last_s) * format.rate.hz()) != 1);
        last_s = time_s;
    }
    EXPECT_LE(uneven_steps, 1);
}

TEST_F(Video, FollowsAChangeOfSize) {
    Bytes bytes = read_all(film(h264, "large.h264", 1));
    const Bytes small = read_all(film(fmt::format("{} -s 96x54", h264), "small.h264", 1));
    bytes.insert(bytes.end(), small.begin(), small.end());
    const auto path = film(h264, "both.h264", 1);
    write_all(path, bytes);
    expect_frames(path, decode(path, "scale=192:108", usual), usual);
}

TEST_F(Video, PutsHdrGreysWhereBt2408Does) {
    // Codes for black, an 18% grey card, reference white and 1,000 cd/m². The card keeps its light, white leaves
    // room for highlights at about 90%, and the peak is full white.
    const std::array<std::pair<std::string, std::array<int, 4>>, 2> scales{
        {{"arib-std-b67", {64, 397, 721, 940}}, {"smpte2084", {64, 397, 573, 723}}}};
    const std::array<double, 4> expected{0, std::pow(26.0 / 203, 1 / 2.4), 0.9, 1};
    for (const auto& [transfer, codes] : scales) {
        for (std::size_t patch = 0; patch < codes.size(); ++patch) {
            const auto path = film(
                fmt::format("-vf format=yuv420p10,lutyuv={0}:512:512,setparams=color_trc={1} -c:v ffv1 -color_trc {1}",
                            codes[patch], transfer),
                "grey.mkv", 0.1);
            const Picture picture =
                VideoReader(path, probe(path).video.value_or(VideoInfo{}), usual).at(0).value_or(Picture{});
            ASSERT_TRUE(picture.nv12);
            EXPECT_NEAR(picture.nv12->front(), 16 + 219 * expected[patch], 2) << transfer << " " << codes[patch];
            EXPECT_EQ(picture.nv12->back(), 128);
        }
    }
}

TEST_F(Video, UsesABrokenFileAsFarAsItDecodes) {
    for (const std::string_view name : {"cut.mp4", "cut.mkv", "zeroed.mp4"}) {
        SCOPED_TRACE(name);
        const auto path = film(fmt::format("{} -movflags +faststart", h264), name, 6);
        EXPECT_NEAR(VideoSurvey(path, probe(path).video.value_or(VideoInfo{})).find_end_s().value_or(0), 6, 0.002);
        const std::vector<Bytes> truth = decode(path, "null", usual);
        Bytes bytes = read_all(path);
        const std::size_t size = bytes.size();
        bytes.resize(size / 2);
        if (name.starts_with("zeroed")) bytes.resize(size);
        write_all(path, bytes);

        const VideoInfo video = probe(path).video.value_or(VideoInfo{});
        const double end_s = VideoSurvey(path, video).find_end_s().value_or(0);
        EXPECT_NEAR(end_s, static_cast<double>(decode(path, "null", usual).size()) / 25, 0.2);
        VideoReader reader(path, video, usual);
        const Picture early = reader.at(2).value_or(Picture{});
        ASSERT_TRUE(early.nv12);
        EXPECT_EQ(*early.nv12, truth[50]);
        EXPECT_NEAR(reader.at(5.5).value_or(Picture{}).time_s, end_s, 0.2);
    }
}

TEST_F(Video, RecoversAfterDamage) {
    const auto path = film(h264, "damaged.mp4", 6);
    const std::vector<Bytes> truth = decode(path, "null", usual);
    Bytes bytes = read_all(path);
    std::generate_n(bytes.begin() + std::ssize(bytes) / 3, bytes.size() / 10, std::mt19937(1));
    write_all(path, bytes);
    VideoReader reader(path, probe(path).video.value_or(VideoInfo{}), usual);
    for (int frame = 0; frame < 150; ++frame) {
        const Picture picture = reader.at(frame / 25.0).value_or(Picture{});
        ASSERT_TRUE(picture.nv12);
        EXPECT_TRUE((frame >= 40 && frame < 100) || *picture.nv12 == truth[frame]) << frame;
    }
    EXPECT_TRUE(reader.met_damage());
}

TEST_F(Video, SurveyTellsMotionFromNoise) {
    const std::string still_then_moving = "-vf loop=50:1:0,setpts=N/25/TB,noise=c0s=8:c0f=t -s 640x360";
    for (const std::string_view codec : {h264, std::string_view("-c:v mjpeg -q:v 5")}) {
        const auto path = film(fmt::format("{} {}", still_then_moving, codec), "motion.mov", 2);
        VideoSurvey survey(path, probe(path).video.value_or(VideoInfo{}));
        const std::vector<PictureChange> moving = survey.measure_changes(2.3, 3.8);
        const std::vector<PictureChange> still = survey.measure_changes(0.2, 1.7);
        ASSERT_GE(std::min(moving.size(), still.size()), 7U);
        EXPECT_GT(moving.front().time_s, 2.3);
        EXPECT_LT(still.back().time_s, 1.7);
        const auto by_amount = &PictureChange::amount;
        EXPECT_GT(std::ranges::min(moving, {}, by_amount).amount, std::ranges::max(still, {}, by_amount).amount);
    }
}

TEST(PacketDecoder, ARawWebcamsRedStaysRedAtAnySize) {
    for (const auto& [width, height] : {std::pair(64, 48), std::pair(1280, 720)}) {
        std::vector<std::uint8_t> yuyv;
        for (int pair = 0; pair < width * height / 2; ++pair) yuyv.insert(yuyv.end(), {81, 90, 81, 240});  // BT.601
        PacketDecoder decoder({"rawvideo", "yuyv422", width, height}, {});
        decoder.send(yuyv, 0);
        ASSERT_TRUE(decoder.next());
        std::vector<std::uint8_t> nv12(yuyv.size() * 3 / 4);
        decoder.fit(width, height, nv12);
        EXPECT_NEAR(nv12.front(), 63, 1);  // BT.709
        EXPECT_NEAR(nv12[nv12.size() - 2], 102, 1);
    }
}

}  // namespace
}  // namespace fieldloom::media
