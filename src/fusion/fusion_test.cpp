#include <gtest/gtest.h>

#include <algorithm>
#include <numbers>

#include "fieldloom/core/error.hpp"
#include "fieldloom/evidence/offers.hpp"
#include "fieldloom/evidence/plan.hpp"
#include "fieldloom/fusion/field_view.hpp"
#include "fieldloom/fusion/fuser.hpp"
#include "fieldloom/fusion/inspect.hpp"
#include "fieldloom/vision/studio_test.hpp"

namespace fieldloom::fusion {
namespace {

namespace studio = vision::studio;

constexpr int rate = 16000;
constexpr int step_frames = rate / 10;
constexpr glm::dvec3 mouth{0.3, 1.0, 1.5};
constexpr glm::dvec3 badge{0.3, 0.97, 1.32};
constexpr double wall_y = 1.8;
const std::vector<glm::dvec3> microphones{{-1.6, -0.5, 0.6}, {1.5, -0.7, 2.2}, {-1.4, 1.2, 2.1},
                                          {1.7, 1.1, 0.7},   {0.1, -1.5, 1.4}, {-0.3, 0.2, 0.8}};

std::vector<CameraSetup> three_cameras(glm::ivec2 size = {1280, 720}) {
    std::vector<CameraSetup> cameras;
    for (const glm::dvec3 place :
         {glm::dvec3(-1.1, -0.9, 1.7), glm::dvec3(0.2, -1.2, 1.1), glm::dvec3(1.3, -0.8, 1.9)}) {
        cameras.push_back(
            {"c" + std::to_string(cameras.size()), "lenses", studio::camera_at(place, {0, 1.2, 1.3}, size)});
    }
    return cameras;
}

const Finding* find(const Field& field, std::string_view id) {
    const auto found = std::ranges::find(field.findings, id, &Finding::id);
    return found != field.findings.end() ? &*found : nullptr;
}

std::ptrdiff_t count(const Field& field, Kind kind) {
    return std::ranges::count(field.findings, kind, &Finding::kind);
}

/// Bursts of noise, which reach each microphone directly and off the wall, by windowed sinc.
class Voice {
public:
    /// The next step.
    std::vector<std::vector<float>> sound(bool speaks, glm::dvec3 from, double wall_gain,
                                          std::span<const glm::dvec3> listeners, std::mt19937& random) {
        std::normal_distribution<float> normal;
        const bool is_on = speaks && dry_.size() / step_frames % 2 == 1;
        for (int frame = 0; frame < step_frames; ++frame) dry_.push_back(is_on ? normal(random) : 0);
        std::vector<std::vector<float>> heard;
        for (const glm::dvec3 at : listeners) {
            std::vector<float>& samples = heard.emplace_back(step_frames);
            std::ranges::generate(samples, [&] { return 0.003F * normal(random); });
            add(samples, glm::distance(from, at), 1);
            add(samples, glm::distance({from.x, 2 * wall_y - from.y, from.z}, at), wall_gain);
        }
        return heard;
    }

private:
    void add(std::span<float> samples, double way_m, double gain) const {
        const double late = 16 + way_m / 343 * rate;
        for (int tap = static_cast<int>(late) - 15; tap < late + 16; ++tap) {
            const double x = std::numbers::pi * (tap - late);
            const auto weight = static_cast<float>(gain / way_m * std::sin(x) / x * std::cos(x / 32));
            const float* dry = &dry_[dry_.size() - step_frames - tap];
            for (float& sample : samples) sample += weight * *dry++;
        }
    }

    std::vector<float> dry_ = std::vector<float>(rate);
};

/// A talker with a badge in front of a wall with a marker, a step at a time.
class Stage {
public:
    bool speaks = true;
    double wall_gain = 0.7;
    enum class Cameras { working, covered, frozen, encoded_anew } cameras = Cameras::working;

    Stage() {
        for (const CameraSetup& setup : three_cameras({960, 540})) {
            pictures_.emplace_back(setup.camera)
                .draw({{0, wall_y, 1.3}, studio::facing({0, -1, 0}), {3, 2}, studio::blotches}, 1)
                .draw(studio::marker_sheet(7, {-0.6, wall_y, 1.2}, studio::facing({0, -1, 0}), 0.16), 3)
                .draw(studio::marker_sheet(3, badge, studio::facing({0.1, -1, 0.1})), 3);
            caps_.emplace_back(setup.camera);
        }
        audio::ArraySetup array;
        for (const glm::dvec3 position : microphones) array.microphones.push_back({position});
        fuser_.listen({audio::Array(array), {"m0", "m1", "m2", "m3", "m4", "m5"}, "clocks", rate});
    }

    Field run(int steps) {
        Field field;
        for (const int end = step_ + steps; step_ < end; ++step_) {
            for (std::size_t camera = 0; camera < pictures_.size(); ++camera) {
                std::mt19937 stuck(cameras == Cameras::frozen ? 1 : step_ / 10);  // A keyframe each second.
                studio::Picture& picture = (cameras == Cameras::covered ? caps_ : pictures_)[camera];
                fuser_.see(camera, {step_ * step_s, static_cast<std::uint64_t>(step_),
                                    picture.expose(cameras >= Cameras::frozen ? stuck : random_)});
            }
            sound();
            field = fuser_.conclude((step_ + 1) * step_s);
        }
        return field;
    }

private:
    void sound() {
        const auto heard = voice_.sound(speaks, mouth, wall_gain, microphones, random_);
        const std::vector<std::span<const float>> channels(heard.begin(), heard.end());
        const auto block = static_cast<std::uint64_t>(step_);
        fuser_.ear()->hear(channels, std::vector(heard.size(), std::optional(evidence::Provenance{block, block})));
    }

    Fuser fuser_{three_cameras(), vision::printed_marker_m};
    std::vector<studio::Picture> pictures_;
    std::vector<studio::Picture> caps_;
    Voice voice_;
    std::mt19937 random_{5};
    int step_ = 0;
};

TEST(Fusion, PlacesMarkersWithinTheirEnvelopes) {
    const std::vector<CameraSetup> cameras = three_cameras();
    Fuser fuser(cameras, vision::printed_marker_m);
    std::mt19937 random(3);
    std::uniform_real_distribution<double> any(-1, 1);
    int held = 0;
    int placed = 0;
    for (int scene = 0; scene < 8; ++scene) {
        std::vector<studio::Sheet> sheets;
        for (int index = 0; index < 24; ++index) {
            const glm::ivec2 cell(index % 6, index / 6);
            const glm::dvec3 centre(0.3 * (cell.x - 2.5), 1.2, 1.3 + 0.28 * (cell.y - 1.5));
            sheets.push_back(studio::marker_sheet(
                24 * scene + index, centre + 0.04 * glm::dvec3(any(random), any(random), any(random)),
                studio::facing({0.3 * any(random), -1, 0.3 * any(random)}, {any(random), 0, 1})));
        }
        for (std::size_t camera = 0; camera < cameras.size(); ++camera) {
            studio::Picture picture(cameras[camera].camera);
            for (const studio::Sheet& sheet : sheets) picture.draw(sheet, 3);
            for (const double time_s : {2 * scene + 0.01, 2 * scene + 0.04})
                fuser.see(camera, {time_s, 0, picture.expose(random)});
        }
        const Field field = fuser.conclude(2 * scene + 0.1);
        for (int index = 0; index < 24; ++index) {
            const Finding* marker = find(field, "tag-" + std::to_string(24 * scene + index));
            ASSERT_NE(marker, nullptr);
            EXPECT_LT(glm::distance(marker->place.mean, sheets[index].centre), 0.005);
            EXPECT_GT(glm::dot(marker->axes.value()[0], sheets[index].axes[0]), 0.99);
            held += core::envelope_holds(marker->place, sheets[index].centre);
            ++placed;
        }
    }
    RecordProperty("held", std::to_string(100.0 * held / placed));
    EXPECT_GE(held, 0.90 * placed);
    EXPECT_LE(held, 0.99 * placed);
}

/// Shows a marker to the first few of `cameras`, whatever the fuser believes of them.
Finding show_marker(Fuser& fuser, std::span<const CameraSetup> cameras, const studio::Sheet& sheet, double time_s) {
    std::mt19937 random(static_cast<unsigned>(time_s));
    for (std::size_t camera = 0; camera < cameras.size(); ++camera) {
        studio::Picture picture(cameras[camera].camera);
        picture.draw(sheet, 3);
        for (const double later_s : {0.01, 0.04}) fuser.see(camera, {time_s + later_s, 0, picture.expose(random)});
    }
    return fuser.conclude(time_s + 0.1).findings.at(0);
}

TEST(Fusion, ACameraThatWasMovedIsOutvotedOrWidensTheEnvelope) {
    const studio::Sheet sheet = studio::marker_sheet(3, badge, studio::facing({0.1, -1, 0.1}));
    for (const glm::dvec3 aside : {glm::dvec3(0, 0, 0.15), glm::dvec3(0.15, 0, 0), glm::dvec3(-0.1, 0, -0.1)}) {
        std::vector<CameraSetup> moved = three_cameras();
        moved[0].camera = studio::camera_at(moved[0].camera.position, glm::dvec3(0, 1.2, 1.3) + aside);
        for (const std::size_t cameras : {2, 3}) {
            Fuser fuser(three_cameras(), vision::printed_marker_m);
            const Finding marker = show_marker(fuser, std::span(moved).first(cameras), sheet, 0);
            EXPECT_TRUE(marker.is_disputed);
            EXPECT_TRUE(core::envelope_holds(marker.place, badge));
            if (cameras == 3 && aside.x == 0) {
                EXPECT_LT(glm::distance(marker.place.mean, badge), 0.005);
            }
        }
    }
}

TEST(Fusion, OneCameraPlacesAMarkerByTheSizeThatSeveralMeasured) {
    const std::vector<CameraSetup> cameras = three_cameras();
    const studio::Sheet large = studio::marker_sheet(3, badge, studio::facing({0.1, -1, 0.1}), 0.2);
    Fuser fuser(cameras, vision::printed_marker_m);
    EXPECT_FALSE(show_marker(fuser, cameras, large, 0).is_disputed);
    const Finding alone = show_marker(fuser, std::span(cameras).first(1), large, 2);
    EXPECT_EQ(alone.support.size(), 1);
    EXPECT_TRUE(core::envelope_holds(alone.place, badge));
}

TEST(Fusion, AVoicesIdIsNotGivenAgainWhenTheMicrophonesChange) {
    Fuser fuser({}, vision::printed_marker_m);
    Ledger ledger;
    std::mt19937 random(2);
    for (const std::size_t used : {6, 5}) {
        const std::span listeners = std::span(microphones).first(used);
        audio::ArraySetup array;
        for (const glm::dvec3 position : listeners) array.microphones.push_back({position});
        const double start_s = used == 6 ? 0 : 2;
        Ear& ear = fuser.listen({audio::Array(array), std::vector<std::string>(used, "m"), "clocks", rate, start_s});
        Voice voice;
        for (int step = 0; step < 20; ++step) {
            const auto heard = voice.sound(true, mouth - glm::dvec3(start_s / 2, 0, 0), 0, listeners, random);
            ear.hear(std::vector<std::span<const float>>(heard.begin(), heard.end()),
                     std::vector(used, std::optional(evidence::Provenance{})));
        }
        ledger.note(fuser.conclude(start_s + 2));
    }
    const auto is_talker = [](const core::Value& claim) { return claim["kind"].text() == "talker"; };
    const core::Value document = ledger.document();
    EXPECT_EQ(std::ranges::count_if(document["claims"].list(), is_talker), 2);
}

TEST(Fusion, TheLedgerFollowsATalkerWhoLeavesInSilence) {
    Ledger ledger;
    const auto kind_after = [&](const Finding& finding) {
        ledger.note(Field{0, {finding}});
        const core::Value document = ledger.document();
        return std::string(document["claims"].item(0)["kind"].text());
    };
    kind_after({.id = "tag-3", .kind = Kind::talker, .place = {mouth}, .marker = core::Estimate{badge}});
    EXPECT_EQ(kind_after({.id = "tag-3", .place = {badge}}), "talker");
    EXPECT_EQ(kind_after({.id = "tag-3", .place = {badge + 1.0}}), "marker");
}

TEST(Fusion, PlacesVoicesWithinTheirEnvelopesWhenTheTapeErrs) {
    std::mt19937 random(8);
    std::normal_distribution<double> normal;
    const auto any = [&] { return glm::dvec3{normal(random), normal(random), normal(random)}; };
    constexpr int trials = 120;
    int held = 0;
    for (int trial = 0; trial < trials; ++trial) {
        const glm::dvec3 seat = glm::dvec3(0, 0, 1.4) + glm::dvec3(0.5, 0.4, 0.15) * any();
        audio::ArraySetup stated;
        for (const glm::dvec3 position : microphones) stated.microphones.push_back({position + 0.01 * any()});
        audio::Locator locator(audio::Array(stated), rate);
        Voice voice;
        std::optional<core::Estimate> place;
        for (int step = 0; step < 6; ++step) {
            const auto heard = voice.sound(true, seat, 0.3, microphones, random);
            const auto found = locator.hear(std::vector<std::span<const float>>(heard.begin(), heard.end()));
            if (!found.empty()) place = found.front().place;
        }
        held += place && core::envelope_holds(*place, seat);
    }
    RecordProperty("held", std::to_string(100.0 * held / trials));
    EXPECT_GE(held, 0.90 * trials);
    EXPECT_LE(held, 0.99 * trials);
}

TEST(Fusion, ATalkerSeenAndHeardIsOneClaimThatExpiresWithItsEvidence) {
    Stage stage;
    Field field = stage.run(24);
    ASSERT_EQ(count(field, Kind::talker), 1);
    const Finding talker = *find(field, "tag-3");
    ASSERT_EQ(talker.kind, Kind::talker);
    EXPECT_TRUE(core::envelope_holds(talker.place, mouth));
    for (const core::Estimate& alone : {talker.seen.value(), talker.heard.value()}) {
        for (int axis = 0; axis < 3; ++axis)
            EXPECT_LT(core::envelope_radii(talker.place)[axis], core::envelope_radii(alone)[axis]);
    }
    const Finding* wall = find(field, "surface-tag-7");
    ASSERT_NE(wall, nullptr);
    EXPECT_EQ(count(field, Kind::surface), 1);
    EXPECT_NEAR(wall->place.mean.y, wall_y, 0.01);
    EXPECT_LT(wall->axes.value()[2].y, -0.9998);
    EXPECT_GT(wall->size.x * wall->size.y, 1);
    const auto best = std::ranges::max_element(field.volume.confidence) - field.volume.confidence.begin();
    const glm::ivec3 cells = field.volume.cells;
    const glm::dvec3 cell(glm::ivec3(best % cells.x, best / cells.x % cells.y, best / (cells.x * cells.y)));
    EXPECT_LT(glm::distance(field.volume.box.low + (cell + 0.5) / glm::dvec3(cells) * field.volume.box.size(), mouth),
              0.5);

    Ledger ledger;
    ledger.note(field);
    EXPECT_EQ(inspect(ledger.document(), "tag-3")["claims"].item(0)["observations"].list().size(), 3 + 6);
    EXPECT_EQ(inspect(ledger.document(), "c1")["claims"].list().size(), 4);  // Itself, two markers and the wall.
    EXPECT_EQ(inspect(ledger.document(), "clocks")["claims"].list().size(), 6 + 3);
    EXPECT_THROW(inspect(ledger.document(), "tag-4"), core::BadInput);

    FieldView view;
    view.show(field);
    evidence::Planner planner;
    for (const double later_s : {0.0, evidence_lasts_s}) {
        evidence::Frame frame{field.time_s + later_s};
        view.state(frame);
        const evidence::Plan& plan = planner.plan(frame, evidence::PurposeFilter{2}, evidence::built_in_offers);
        EXPECT_EQ(plan.packets.size(), later_s == 0 ? field.findings.size() + 1 : 0);
    }

    stage.speaks = false;
    field = stage.run(14);
    EXPECT_EQ(count(field, Kind::talker) + count(field, Kind::surface), 0);
    EXPECT_EQ(count(field, Kind::marker), 2);
    EXPECT_TRUE(field.volume.confidence.empty());
}

TEST(Fusion, AWallThatIsSeenButNotHeardIsNoSurface) {
    Stage stage;
    stage.wall_gain = 0;
    for (int step = 0; step < 24; ++step) ASSERT_EQ(count(stage.run(1), Kind::surface), 0);
    EXPECT_EQ(count(stage.run(1), Kind::talker), 1);
}

TEST(Fusion, CoveredOrFrozenCamerasClaimNothing) {
    for (const auto fault : {Stage::Cameras::covered, Stage::Cameras::frozen, Stage::Cameras::encoded_anew}) {
        Stage stage;
        ASSERT_EQ(count(stage.run(4), Kind::camera), 3);
        stage.cameras = fault;
        const Field field = stage.run(18);
        EXPECT_EQ(count(field, Kind::camera) + count(field, Kind::marker) + count(field, Kind::surface), 0);
        ASSERT_EQ(count(field, Kind::talker), 1);
        EXPECT_EQ(find(field, "tag-3"), nullptr);
        stage.cameras = Stage::Cameras::working;
        if (fault == Stage::Cameras::encoded_anew) {
            EXPECT_EQ(count(stage.run(11), Kind::camera), 3);
        }
    }
}

}  // namespace
}  // namespace fieldloom::fusion
