#include "fieldloom/media/timecode.hpp"

#include <gtest/gtest.h>

extern "C" {
#include <libavutil/timecode.h>
}

#include <array>

namespace fieldloom::media {
namespace {

TEST(Timecode, AgreesWithFfmpegThroughADay) {
    for (const Timecode& kind : {Timecode{0, {24000, 1001}}, Timecode{0, {25, 1}}, Timecode{0, {30000, 1001}},
                                 Timecode{0, {30000, 1001}, true}, Timecode{0, {60000, 1001}, true}}) {
        AVTimecode truth{};
        av_timecode_init(&truth, {kind.rate.numerator, kind.rate.denominator},
                         kind.drop_frame ? AV_TIMECODE_FLAG_DROPFRAME : 0, 0, nullptr);
        // Every frame of the first eleven minutes, where all the rules occur, and a sample of the rest.
        for (int frame = 0; frame < 86'000 * kind.rate.hz(); frame += frame < 660 * kind.rate.hz() ? 1 : 997) {
            std::array<char, AV_TIMECODE_STR_SIZE> text{};
            av_timecode_make_string(&truth, text.data(), frame);
            ASSERT_EQ((Timecode{frame, kind.rate, kind.drop_frame}.text()), text.data());
            ASSERT_EQ(Timecode::parse(text.data(), kind.rate).value_or(Timecode{-1}).frame, frame);
        }
    }
}

TEST(Timecode, RefusesOtherText) {
    for (const char* text : {"", "noon", "01:02:03", "-1:00:00:00"}) EXPECT_FALSE(Timecode::parse(text, {}));
}

TEST(FrameRate, FindsBroadcastRatesFromTheirUsualSpellings) {
    EXPECT_EQ(FrameRate::nearest(23.976), (FrameRate{24000, 1001}));
    EXPECT_EQ(FrameRate::nearest(23.98), (FrameRate{24000, 1001}));
    EXPECT_EQ(FrameRate::nearest(29.97), (FrameRate{30000, 1001}));
    EXPECT_EQ(FrameRate::nearest(30), (FrameRate{30, 1}));
    EXPECT_EQ(FrameRate::nearest(12.5), (FrameRate{25, 2}));
}

}  // namespace
}  // namespace fieldloom::media
