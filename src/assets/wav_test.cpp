#include "fieldloom/assets/wav.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <vector>

#include "fieldloom/core/error.hpp"

namespace fieldloom::assets {
namespace {

/// Writes stereo `samples`, and reads `frames` back from `first_frame` on.
std::vector<float> round_trip(WavEncoding encoding, const std::vector<float>& samples, int first_frame, int frames) {
    const std::filesystem::path path = testing::TempDir() + "fieldloom-" + std::to_string(getpid()) + ".wav";
    WavWriter writer(path, {.channels = 2, .encoding = encoding});
    writer.write(samples);
    EXPECT_FALSE(exists(path));
    writer.commit();
    std::vector<float> read(2 * static_cast<std::size_t>(frames), 9);
    WavReader(path).read(first_frame, read);
    remove(path);
    return read;
}

TEST(Wav, FloatKeepsOversAndTheLowestLevels) {
    const std::vector<float> samples{1.7F, -3, 1e-12F, -0.25F};
    EXPECT_EQ(round_trip(WavEncoding::float32, samples, 0, 2), samples);
}

TEST(Wav, Pcm24ClipsRatherThanWraps) {
    const std::vector<float> read = round_trip(WavEncoding::pcm24, {1.7F, -3, 0.5F, -0.25F}, 0, 2);
    EXPECT_EQ(read, (std::vector<float>{1 - 0x1p-23F, -1, 0.5F, -0.25F}));
}

TEST(Wav, ReadsSilenceOutsideTheFile) {
    EXPECT_EQ(round_trip(WavEncoding::float32, {1, 2}, -1, 3), (std::vector<float>{0, 0, 1, 2, 0, 0}));
    EXPECT_EQ(round_trip(WavEncoding::float32, {1, 2}, 5, 1), (std::vector<float>{0, 0}));
    EXPECT_EQ(round_trip(WavEncoding::float32, {1, 2}, -5, 1), (std::vector<float>{0, 0}));
}

TEST(WavRecorder, IsWholeAfterEveryCallAndReplacesNothing) {
    const std::filesystem::path path =
        std::filesystem::path(testing::TempDir()) / ("recorded" + std::to_string(getpid()) + ".wav");
    const std::vector<float> samples{0.25F, -0.5F, 0.75F, 1.5F};
    WavRecorder recorder(path, {.channels = 2});
    // A guest who joins late, and then a recording that has passed 4 GB. The silence takes no room on the disk.
    for (const std::int64_t first_frame : {1000, 1002, 600'000'000}) {
        recorder.write(first_frame, samples);
        WavReader reader(path);
        EXPECT_EQ(reader.frames(), first_frame + 2);
        std::vector<float> read(4);
        for (const std::int64_t written : {std::int64_t{1000}, first_frame}) {
            reader.read(written, read);
            EXPECT_EQ(read, samples);
        }
        reader.read(0, read);
        EXPECT_EQ(read, std::vector<float>(4));
    }
    EXPECT_THROW(WavRecorder(path, {}), core::Failure);
    std::filesystem::remove(path);
}

}  // namespace
}  // namespace fieldloom::assets
