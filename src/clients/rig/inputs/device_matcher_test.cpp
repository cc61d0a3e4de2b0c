#include "fieldloom/clients/rig/inputs/device_matcher.hpp"

#include <gtest/gtest.h>

namespace fieldloom::clients::rig {
namespace {

using Ids = std::vector<std::string>;

Ids matched(DeviceMatcher& matcher, const std::vector<PresentDevice>& present) {
    Ids ids;
    for (const auto& place : matcher.match(present)) ids.push_back(place ? present[*place].id : "");
    return ids;
}

TEST(DeviceMatcher, TwinsKeepTheirSocketsAndOneMayMove) {
    DeviceMatcher matcher({"mic@1", "mic@2", "mic@2"});
    EXPECT_EQ(matched(matcher, {{"mic@2"}, {"mic@1"}}), (Ids{"mic@1", "mic@2", "mic@2"}));
    EXPECT_EQ(matched(matcher, {{"mic@2"}}), (Ids{"", "mic@2", "mic@2"}));
    EXPECT_EQ(matched(matcher, {{"mic@3"}}), (Ids{"", "", ""}));  // It could be either.
    EXPECT_EQ(matched(matcher, {{"mic@3"}, {"mic@1"}}), (Ids{"mic@1", "mic@3", "mic@3"}));
    EXPECT_EQ(matched(matcher, {{"mic@3"}, {"other@1"}}), (Ids{"", "mic@3", "mic@3"}));
}

TEST(DeviceMatcher, ATwinThatTheRigLeftOutNeverStandsIn) {
    DeviceMatcher matcher({"mic@1"});
    EXPECT_EQ(matched(matcher, {{"mic@1"}, {"mic@2"}}), Ids{"mic@1"});
    EXPECT_EQ(matched(matcher, {{"mic@2"}}), Ids{""});
    EXPECT_EQ(matched(matcher, {{"mic@2"}, {"mic@4"}}), Ids{"mic@4"});
}

TEST(DeviceMatcher, OtherNamesAreLookedUpOnce) {
    DeviceMatcher matcher({"", "input.2", "mic", "built-in"});
    EXPECT_EQ(matched(matcher, {{"built-in"}, {"mic@1", "input", true}, {"mic@2", "input.2"}}),
              (Ids{"mic@1", "mic@2", "", "built-in"}));
    EXPECT_EQ(matched(matcher, {{"built-in", "", true}, {"mic@2", "input"}}), (Ids{"", "mic@2", "mic@2", "built-in"}));
}

}  // namespace
}  // namespace fieldloom::clients::rig
