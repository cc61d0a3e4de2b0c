#include "fieldloom/evidence/plan.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>
#include <random>
#include <string>

#include "fieldloom/evidence/lane_box.hpp"

namespace fieldloom::evidence {
namespace {

constexpr std::array offers{Offer{"label", Encoding::label, ResourceKind::texture2d, Format::gray8},
                            Offer{"tubes", Encoding::tube, ResourceKind::rolling_texture, Format::float32}};
constexpr std::array<float, 8> column{};

Resource ring(Key key) {
    return {.key = key,
            .kind = ResourceKind::rolling_texture,
            .extent = {4, 2, 16},
            .payload = std::as_bytes(std::span(column))};
}

using Outcomes = std::multimap<Key, std::string_view>;

/// The lowering or the reason that each claim got.
Outcomes outcomes(const Frame& frame, PurposeFilter filter = {}) {
    Planner planner;
    const Plan& plan = planner.plan(frame, filter, offers);
    Outcomes found;
    for (const Packet& packet : plan.packets) {
        EXPECT_EQ(frame.resources[packet.resource].key, frame.claims[packet.claim].resource);
        found.emplace(frame.claims[packet.claim].id, offers[packet.offer].lowering);
    }
    for (const auto& deferred : plan.deferred) found.emplace(frame.claims[deferred.claim].id, name_of(deferred.reason));
    for (const auto& rejected : plan.rejected) found.emplace(frame.claims[rejected.claim].id, name_of(rejected.reason));
    return found;
}

TEST(Plan, DefersEachFaultOfAResourceWithItsReason) {
    Frame frame{.time_s = 10};
    const auto add = [&](Key key) -> Resource& {
        frame.claims.push_back({.id = key, .resource = key});
        return frame.resources.emplace_back(ring(key));
    };
    add("good").valid = {10, 11};
    add("absent").key = "another";
    add("twice");
    frame.resources.push_back(ring("twice"));
    add("past").valid = {0, 10};
    add("future").valid = {11, 12};
    add("host").residency = Residency::cpu;
    add("flat").kind = ResourceKind::texture2d;
    add("short").extent.width = 5;
    add("ageless").extent.depth = 0;

    EXPECT_EQ(outcomes(frame), (Outcomes{{"good", "tubes"},
                                         {"absent", "resource_missing"},
                                         {"twice", "resource_duplicated"},
                                         {"past", "resource_expired"},
                                         {"future", "resource_expired"},
                                         {"host", "resource_cpu_only"},
                                         {"flat", "resource_incompatible"},
                                         {"short", "resource_incompatible"},
                                         {"ageless", "resource_incompatible"}}));
}

TEST(Plan, RejectsClaimsThatAreWrongInThemselves) {
    Frame frame{.resources = {ring("r")}};
    const auto add = [&](Key id) -> Claim& { return frame.claims.emplace_back(Claim{.id = id, .resource = "r"}); };
    add("");
    add("twin");
    add("twin");
    add("lost").center.y = no_sample;
    add("thin").size.z = 0;
    add("wire").tube = TubeSettings{.radius = 0};
    add("text").tube = TubeSettings{};
    frame.claims.back().encoding = Encoding::label;

    EXPECT_EQ(outcomes(frame), (Outcomes{{"", "id_missing"},
                                         {"twin", "id_duplicated"},
                                         {"twin", "id_duplicated"},
                                         {"lost", "placement_invalid"},
                                         {"thin", "placement_invalid"},
                                         {"wire", "tube_settings_invalid"},
                                         {"text", "tube_settings_misplaced"}}));
}

TEST(Plan, KeepsDebugClaimsOutOfTheProgramView) {
    const Frame frame{
        .resources = {ring("r")},
        .claims = {{.id = "shown", .resource = "r"}, {.id = "probe", .resource = "r", .purpose = Purpose::debug}}};
    EXPECT_EQ(outcomes(frame), (Outcomes{{"shown", "tubes"}}));
    EXPECT_EQ(outcomes(frame, {static_cast<std::uint8_t>(Purpose::debug)}), (Outcomes{{"probe", "tubes"}}));
}

TEST(Plan, GivesThousandsOfShuffledClaimsTheirPlantedOutcomes) {
    std::mt19937 random(1);
    std::vector<std::string> keys(5000);
    Frame frame;
    Outcomes planted;
    for (std::size_t index = 0; index < keys.size(); ++index) {
        const Key key = keys[index] = std::to_string(index);
        const std::size_t copies = random() % 3;
        frame.resources.insert(frame.resources.end(), copies, ring(key));
        frame.claims.push_back({.id = key, .resource = key});
        planted.emplace(key, std::array{"resource_missing", "tubes", "resource_duplicated"}[copies]);
    }
    std::ranges::shuffle(frame.claims, random);
    std::ranges::shuffle(frame.resources, random);
    EXPECT_EQ(outcomes(frame), planted);
}

TEST(Claim, FieldIdsMatchPublishedFnvValues) {
    EXPECT_EQ(field_id("a"), 0xe40c292cU);
    EXPECT_EQ(field_id("foobar"), 0xbf9cf968U);
}

TEST(LaneBox, FillsShelvesFromTheTopAndCentresTheLast) {
    const Claim claim{.size = {10, 5, 2}, .tube = TubeSettings{.lanes_across = 2, .lane_gap = 2, .shelf_gap = 1}};
    EXPECT_EQ(lane_box(claim, 3, 0).size, glm::vec3(4, 2, 2));
    EXPECT_EQ(lane_box(claim, 3, 0).low, glm::vec3(-5, 0.5, -1));
    EXPECT_EQ(lane_box(claim, 3, 1).low, glm::vec3(1, 0.5, -1));
    EXPECT_EQ(lane_box(claim, 3, 2).low, glm::vec3(-2, -2.5, -1));
}

}  // namespace
}  // namespace fieldloom::evidence
