#include "fieldloom/evidence/plan.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <random>
#include <set>
#include <string>

#include "fieldloom/evidence/lane_box.hpp"
#include "fieldloom/evidence/offers.hpp"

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

TEST(Plan, DefersWhatIsEmptyHugeOrLacksItsRamp) {
    Frame frame{.resources = {ring("r"), ring("empty"), ring("deep"), ring("vast"), ring("unshared")}};
    frame.resources[1].payload = {};
    frame.resources[2].extent.depth = 1000;
    frame.resources[3].extent = {1U << 30U, 1U << 31U, 1U << 31U};
    frame.resources[4].residency = Residency::shared_gpu;
    for (const Resource& resource : frame.resources)
        frame.claims.push_back({.id = resource.key, .resource = resource.key});
    frame.claims.push_back({.id = "rampless", .resource = "r", .material = {.ramp = "absent"}});
    frame.claims.push_back({.id = "odd ramp", .resource = "r", .material = {.ramp = "r"}});
    frame.claims.push_back({.id = "no such lane", .resource = "r", .tube = TubeSettings{.first_lane = 2}});

    Planner planner;
    const Plan& plan = planner.plan(frame, offers, {.capacity = {.texels = 7999}});
    ASSERT_EQ(plan.packets.size(), 1);
    for (const auto& [claim, reason] : plan.deferred) {
        const Key id = frame.claims[claim].id;
        EXPECT_EQ(reason, id == "rampless" ? Deferral::resource_missing : Deferral::resource_incompatible) << id;
    }
}

TEST(Plan, DefersARingThatItsLoweringHasNoRoomToDraw) {
    Frame frame{.resources = {ring("r")}, .claims = {{.id = "c", .resource = "r"}}};
    Planner planner;
    const auto is_drawn = [&](std::uint32_t ages, Capacity capacity) {
        frame.resources[0].extent.depth = ages;
        return planner.plan(frame, built_in_offers, {.capacity = capacity}).deferred.empty();
    };
    EXPECT_TRUE(is_drawn(65535, {}));
    EXPECT_FALSE(is_drawn(65536, {}));
    EXPECT_TRUE(is_drawn(1165, {.bytes = 1U << 27U, .tiles = 160 * 90}));
    EXPECT_FALSE(is_drawn(1166, {.bytes = 1U << 27U, .tiles = 160 * 90}));
    frame.claims[0].encoding = Encoding::mesh;
    EXPECT_TRUE(is_drawn(100, {.bytes = 800 * sizeof(Vertex)}));
    EXPECT_FALSE(is_drawn(101, {.bytes = 800 * sizeof(Vertex)}));
}

TEST(Plan, RejectsTubeSettingsForAnotherResource) {
    const Frame frame{.resources = {ring("r"), ring("s")},
                      .claims = {{.id = "same", .resource = "r", .tube = TubeSettings{.resource = "r"}},
                                 {.id = "other", .resource = "r", .tube = TubeSettings{.resource = "s"}}}};
    EXPECT_EQ(outcomes(frame), (Outcomes{{"same", "tubes"}, {"other", "tube_resource_mismatched"}}));
}

TEST(Plan, AnIntentBindsItsClaims) {
    constexpr std::array<Key, 2> sensors{"left", "right"};
    Frame frame{.resources = {ring("r"), ring("s")},
                .intents = {{.id = "heard", .resource = "r", .sources = sensors, .support = Support::observed},
                            {.id = "probe", .resource = "r", .purpose = Purpose::debug}},
                .claims = {{.id = "disguised", .resource = "r", .intent = "probe"},
                           {.id = "stray", .resource = "s", .intent = "heard"},
                           {.id = "orphan", .resource = "r", .intent = "absent"}}};
    frame.claims.push_back(claim_for(frame.intents[0], Encoding::tube));
    EXPECT_EQ(
        outcomes(frame),
        (Outcomes{{"heard", "resource_expired"}, {"stray", "intent_mismatched"}, {"orphan", "intent_mismatched"}}));
    frame.observations.push_back({.sensor = "right"});
    EXPECT_EQ(outcomes(frame).find("heard")->second, "tubes");
}

TEST(Plan, OneIntentKeepsItsIdAndLanesAsTubesMeshAndSplats) {
    Frame frame{.resources = {ring("r")}, .intents = {{.id = "song", .resource = "r"}}};
    Planner planner;
    for (const auto& [encoding, lowering] :
         {std::pair{Encoding::tube, "tubes"}, {Encoding::mesh, "generated-mesh"}, {Encoding::splat, "splats"}}) {
        frame.claims = {claim_for(frame.intents[0], encoding)};
        const Packet packet = planner.plan(frame, {}, built_in_offers).packets.at(0);
        EXPECT_EQ(built_in_offers[packet.offer].lowering, lowering);
        EXPECT_EQ(frame.claims[packet.claim].id, "song");
        EXPECT_EQ(std::pair(packet.first_lane, packet.lanes), std::pair(0U, 2U));
    }
}

TEST(Plan, CountsClaimsAndHeedsTheUsersLanesAndSubdivisions) {
    const Frame frame{
        .resources = {ring("r")},
        .claims = {{.id = "both", .resource = "r"},
                   {.id = "last", .resource = "r", .tube = TubeSettings{.first_lane = 1, .subdivisions = 7}},
                   {.id = "lost", .resource = "absent"},
                   {.resource = "r"}}};
    Planner planner;
    const Plan& plan = planner.plan(frame, offers, {.budget = {.lanes = 1, .subdivisions = 3}});
    const auto [requested, dispatched, truncated, invalid] = plan.counts;
    EXPECT_EQ((std::array{requested, dispatched, truncated, invalid}), (std::array<std::uint64_t, 4>{4, 2, 1, 1}));
    const auto settings = [&](std::size_t packet) {
        return std::array{plan.packets.at(packet).first_lane, plan.packets[packet].lanes,
                          plan.packets[packet].subdivisions};
    };
    EXPECT_EQ(settings(0), (std::array{0U, 1U, 3U}));
    EXPECT_EQ(settings(1), (std::array{1U, 1U, 7U}));
}

/// A device with planted costs: tubes take `load` times 8, 4.5 or 3 ms by coarseness, and splats 1 ms.
class Budgeting : public testing::Test {
protected:
    static constexpr std::array ways{Offer{"tubes", Encoding::tube, ResourceKind::rolling_texture, Format::float32, 2},
                                     Offer{"splats", Encoding::tube, ResourceKind::rolling_texture, Format::float32}};
    static constexpr double overhead_ms = 1;

    void add(Key id, double load) {
        frame.claims.push_back({.id = id, .resource = "r"});
        loads[id] = load;
    }

    /// Returns how often the plan went back to one that it had left. Times vary by a tenth, and now and then are
    /// tenfold.
    int run(int frames, double budget_ms) {
        int returns = 0;
        std::set<std::map<Key, std::uint32_t>> left;
        for (int number = 0; number < frames; ++number) {
            std::ranges::shuffle(frame.claims, shuffler);
            const Plan& plan = planner.plan(frame, ways, {.budget = {budget_ms}, .costs = &costs});
            const double slowness = number % 50 == 0 ? 10 : std::uniform_real_distribution(0.9, 1.1)(noise);
            const auto before = std::exchange(chosen, {});
            std::vector<double> times;
            spent_ms = overhead_ms;
            for (const Packet& packet : plan.packets) {
                const Key id = frame.claims[packet.claim].id;
                chosen[id] = packet.offer == 1 ? 3 : packet.coarseness;
                const double ms = loads[id] * std::array{8.0, 4.5, 3.0, 1.0}[chosen[id]];
                spent_ms += ms;
                times.push_back(slowness * ms);
            }
            for (const auto& deferred : plan.deferred) EXPECT_EQ(deferred.reason, Deferral::over_budget);
            costs.note(frame, plan, times, slowness * overhead_ms);
            if (chosen == before) continue;
            returns += left.contains(chosen) ? 1 : 0;
            left.insert(before);
        }
        return returns;
    }

    using Chosen = std::map<Key, std::uint32_t>;

    Frame frame{.resources = {ring("r")}};
    std::map<Key, double> loads;
    Planner planner;
    Costs costs;
    Chosen chosen;
    double spent_ms = 0;
    std::mt19937 shuffler{1};
    std::mt19937 noise{2};
};

TEST_F(Budgeting, TheDearClaimGivesWayAndComesBack) {
    add("dear", 2);
    add("cheap", 0.1);
    run(100, 30);
    EXPECT_EQ(chosen, (Chosen{{"dear", 0}, {"cheap", 0}}));
    run(100, 9.5);
    EXPECT_EQ(chosen, (Chosen{{"dear", 2}, {"cheap", 0}}));
    run(100, 5);
    EXPECT_EQ(chosen, (Chosen{{"dear", 3}, {"cheap", 0}}));
    run(100, 2.5);
    EXPECT_EQ(chosen, (Chosen{{"cheap", 0}}));
    run(100, 30);
    EXPECT_EQ(chosen, (Chosen{{"dear", 0}, {"cheap", 0}}));
}

TEST_F(Budgeting, DetailReturnsWhenTheClaimBecomesCheap) {
    add("near", 3);
    run(100, 6);
    EXPECT_EQ(chosen["near"], 3);
    loads["near"] = 0.3;
    run(100, 6);
    EXPECT_EQ(chosen["near"], 0);
}

TEST_F(Budgeting, AnIntentsOwnBudgetHolds) {
    frame.intents.push_back({.id = "modest", .resource = "r", .update_budget_ms = 5.5});
    add("modest", 1);
    frame.claims[0].intent = "modest";
    run(100, INFINITY);
    EXPECT_EQ(chosen["modest"], 1);
}

TEST_F(Budgeting, NoBudgetMakesThePlanFlicker) {
    for (const auto& [id, load] : {std::pair{"a", 1.0}, {"b", 1.0}, {"c", 0.7}, {"d", 0.2}, {"e", 2.5}}) add(id, load);
    for (int step = 0; step < 70; ++step) {
        const double budget_ms = 1.5 * std::pow(1.05, step);
        costs = {};
        run(400, budget_ms);
        EXPECT_EQ(run(1000, budget_ms), 0) << budget_ms;
        EXPECT_LE(spent_ms, budget_ms);
        EXPECT_GE(spent_ms, 0.5 * budget_ms);
    }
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
