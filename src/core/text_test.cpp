#include "fieldloom/core/text.hpp"

#include <gtest/gtest.h>

namespace fieldloom::core {
namespace {

TEST(Text, Utf8IsAsRfc3629HasIt) {
    for (const char* good : {"", "a\n", "\xC3\xA9", "\xED\x9F\xBF", "\xEF\xBB\xBF", "\xF4\x8F\xBF\xBF"}) {
        EXPECT_TRUE(is_utf8(good)) << good;
    }
    EXPECT_TRUE(is_utf8({"a\0b", 3}));
    for (const char* bad : {"\x80", "a\xC3", "\xC0\xAF", "\xE0\x80\xAF", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xFF"}) {
        EXPECT_FALSE(is_utf8(bad)) << bad;
    }
}

TEST(Text, IsCutBetweenCharacters) {
    EXPECT_EQ(utf8_start("a€b", 3), "a");
    EXPECT_EQ(utf8_start("a€b", 4), "a€");
    EXPECT_EQ(utf8_start("a\xFF!", 9), "a");
}

TEST(Text, OnlyAsciiLettersAreLowered) {
    EXPECT_EQ(extension_of("Éa.B/Z[É].WAV"), ".wav");
    EXPECT_EQ(lower_case("Z[É]"), "z[É]");
}

TEST(Text, ControlsAndStrayBytesAreReplaced) {
    EXPECT_EQ(printable("é\x1B[m\xFF\xC2\x9B."), "é\uFFFD[m\uFFFD\uFFFD.");
    EXPECT_EQ(escape_markup("<a href='&'>"), "&#60;a href=&#39;&#38;&#39;&#62;");
}

}  // namespace
}  // namespace fieldloom::core
