#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "fieldloom/render/validated_test.hpp"

namespace fieldloom::render {
namespace {

using evidence::Claim;

// Neither is a whole number of tiles or blocks.
constexpr int width = 202;
constexpr int height = 118;
constexpr std::uint32_t bins = 8;
constexpr std::uint32_t lanes = 2;
constexpr std::uint32_t ages = 5;

/// Two lanes, from X = -1 to 0 and from 0.2 to 1.2, whose newest row is at Z = 0 and whose others follow at
/// steps of 0.4.
class Drawing : public ValidatedTest {
protected:
    void draw(std::uint64_t version) {
        frame = {.resources = {{.key = "ring",
                                .kind = evidence::ResourceKind::rolling_texture,
                                .extent = {bins, lanes, ages},
                                .version = version,
                                .payload = std::as_bytes(std::span(column))},
                               {.key = "text",
                                .format = evidence::Format::gray8,
                                .extent = {7, 3},
                                .payload = std::as_bytes(std::span(text))}},
                 .claims = claims};
        rig().draw(frame, view);
        const Picture picture = view.read_back();
        candidates = rig().candidates(view);
        for (int y = 0; y < height; ++y) std::copy_n(picture.luma + y * picture.stride, width, &luma[y * width]);
        first_chroma = {picture.chroma[0], picture.chroma[1]};
    }

    void draw_flat(std::uint64_t version, float left, float right) {
        std::fill_n(column.begin(), bins, left);
        std::fill_n(column.begin() + bins, bins, right);
        draw(version);
    }

    int pixel_of(glm::vec3 point) const {
        const glm::vec3 seen = view.project(point);
        return static_cast<int>(seen.y) * width + static_cast<int>(seen.x);
    }

    static glm::vec3 floor_point(int lane, int age) { return {-0.5 + 1.2 * lane, 0, -0.4 * age}; }

    /// The ages at which a lane has a tube on its floor.
    std::set<int> ages_drawn(int lane) const {
        std::set<int> found;
        for (int age = 0; age < static_cast<int>(ages); ++age) {
            if (candidates[pixel_of(floor_point(lane, age))].coverage > 0) found.insert(age);
        }
        return found;
    }

    View view{rig().device, {.width = width, .height = height, .camera = {{0.1, 1.6, 2}, {0.1, 0.1, -0.5}}}};
    std::vector<Claim> claims{{.id = "tubes",
                               .resource = "ring",
                               .center = {0.1, 0.25, -1},
                               .size = {2.2, 0.5, 2},
                               .tube = evidence::TubeSettings{.lanes_across = 2, .lane_gap = 0.2, .radius = 0.015}}};
    evidence::Frame frame;
    std::vector<float> column = std::vector<float>(std::size_t{bins} * lanes);
    std::vector<std::uint8_t> text = std::vector<std::uint8_t>(21, 255);
    std::vector<Candidate> candidates = std::vector<Candidate>(std::size_t{width} * height);
    std::vector<int> luma = std::vector<int>(std::size_t{width} * height);
    glm::ivec2 first_chroma{};
};

/// The Catmull-Rom spline in Hermite's form, with the end values repeated.
float hermite(std::span<const float> knots, float along) {
    const int bin = std::min(static_cast<int>(along), static_cast<int>(knots.size()) - 2);
    const auto knot = [&](int offset) { return knots[std::clamp<int>(bin + offset, 0, std::ssize(knots) - 1)]; };
    const float t = along - static_cast<float>(bin);
    return (1 + 2 * t) * (1 - t) * (1 - t) * knot(0) + t * (1 - t) * (1 - t) * (knot(1) - knot(-1)) / 2 +
           t * t * (3 - 2 * t) * knot(1) + t * t * (t - 1) * (knot(2) - knot(0)) / 2;
}

TEST_F(Drawing, TubesFollowTheSplineFromAnySideWithTheirDepthAndIdentity) {
    std::mt19937 random(4);
    std::uint64_t version = 0;
    for (const glm::vec3 eye : {glm::vec3(0.1, 1, 2), glm::vec3(1.2, 0.9, 2.2), glm::vec3(-0.4, 1.2, -2.8)}) {
        view.set_camera({eye, {0.1, 0.1, 0}});
        // Low enough that the bend towards the lane's top moves nothing by a tenth of a pixel.
        for (float& value : column) value = std::uniform_real_distribution<float>(0.1, 0.4)(random);
        draw(version += ages);

        std::vector<glm::vec3> axis;
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            for (int step = 0; step < 500; ++step) {
                const float share = static_cast<float>(step) / 499;
                const float level = hermite(std::span(column).subspan(lane * bins, bins), share * (bins - 1));
                axis.emplace_back(-1 + 1.2F * static_cast<float>(lane) + share, 0.5F * level, 0);
            }
        }
        std::vector<glm::vec2> seen(axis.size());
        std::ranges::transform(axis, seen.begin(), [&](glm::vec3 point) { return view.project(point); });
        int partly_covered = 0;
        for (int pixel = 0; pixel < width * height; ++pixel) {
            const glm::vec2 centre = glm::vec2(pixel % width, pixel / width) + 0.5F;
            const auto nearest =
                std::ranges::min_element(seen, {}, [&](glm::vec2 at) { return glm::distance(at, centre); });
            const auto index = nearest - seen.begin();
            const float offset_px = glm::distance(*nearest, centre);
            const Candidate& found = candidates[pixel];
            // The tubes are 0.9 to 1.9 pixels in radius, and the filter adds 0.6.
            if (offset_px > 2.55) {
                ASSERT_EQ(found.coverage, 0) << pixel;
            } else if (offset_px < 0.25) {
                ASSERT_GT(found.coverage, 0.8) << pixel;  // Chords stray up to 0.25 pixels from so sharp a curve.
                ASSERT_EQ(found.field, evidence::field_id("tubes") + index / 500);
                ASSERT_NEAR(found.path_length, glm::distance(eye, axis[index]), 0.02);
                ASSERT_GT(glm::dot(found.normal, glm::normalize(eye - axis[index])), 0.9);
                ASSERT_EQ(found.transmittance, 0);
            }
            partly_covered += found.coverage > 0.1 && found.coverage < 0.9 ? 1 : 0;
        }
        EXPECT_GT(partly_covered, 100);
    }
}

TEST_F(Drawing, ATubeKeepsItsWeightAsItCrossesPixels) {
    std::vector<float> weights;
    for (int step = 0; step < 8; ++step) {
        claims[0].center.y += 0.003F;
        draw_flat(0, 0, 0);
        float& weight = weights.emplace_back();
        for (int y = 0; y < height; ++y) weight += candidates[y * width + 70].coverage;
    }
    const auto [least, most] = std::ranges::minmax(weights);
    EXPECT_GT(least, 0.88 * most);  // Point samples of a tube 2.3 pixels wide would give 2 and 3.
}

TEST_F(Drawing, AGapTravelsBackAndSkippedOrUnwrittenAgesStayEmpty) {
    draw_flat(7, 0, 0);
    EXPECT_EQ(ages_drawn(0), (std::set{0}));
    draw_flat(8, 0, evidence::no_sample);
    draw_flat(9, INFINITY, 0);
    draw_flat(10, 0, 0);
    EXPECT_EQ(ages_drawn(0), (std::set{0, 2, 3}));
    EXPECT_EQ(ages_drawn(1), (std::set{0, 1, 3}));
    draw_flat(13, 0, 0);
    EXPECT_EQ(ages_drawn(0), (std::set{0, 3}));
    EXPECT_EQ(ages_drawn(1), (std::set{0, 3, 4}));
    draw_flat(12, 0, 0);
    EXPECT_EQ(ages_drawn(1), (std::set{0}));
}

TEST_F(Drawing, AFrameUploadsOnlyTheNewestAge) {
    const auto uploaded_by = [&](std::uint64_t version) {
        const std::uint64_t before = rig().device.uploaded_bytes();
        draw(version);
        return rig().device.uploaded_bytes() - before;
    };
    claims.push_back({.id = "name", .resource = "text", .encoding = evidence::Encoding::label});
    const std::uint64_t first = uploaded_by(0);
    const std::uint64_t camera_alone = uploaded_by(0);
    EXPECT_EQ(first - camera_alone, sizeof(float) * column.size() + text.size());
    EXPECT_EQ(uploaded_by(1) - camera_alone, sizeof(float) * column.size());
}

TEST_F(Drawing, MotionFollowsTheSampleAndTheCamera) {
    draw_flat(0, 0, 0);
    const glm::vec2 before = view.project(floor_point(0, 0));
    view.set_camera({{0.3, 1.6, 2}, {0.1, 0.1, -0.5}});
    draw_flat(1, 0, 0);
    const glm::vec2 expected = before - glm::vec2(view.project(floor_point(0, 1)));
    ASSERT_GT(glm::length(expected), 5);
    EXPECT_LT(glm::distance(candidates[pixel_of(floor_point(0, 1))].to_previous, expected), 0.25);
}

TEST_F(Drawing, LouderTubesAreBrighterAndWhiter) {
    draw_flat(0, 0.5, 50);
    const glm::vec3 warm = candidates[pixel_of({-0.5, 0.25, 0})].radiance;
    const glm::vec3 hot = candidates[pixel_of({0.7, 0.5, 0})].radiance;
    EXPECT_TRUE(warm.r > warm.g && warm.g > warm.b);
    EXPECT_GT(hot.r, warm.r);
    EXPECT_GT(hot.b / hot.r, 3 * warm.b / warm.r);
}

TEST_F(Drawing, TheNearerClaimHidesTheOtherInEitherOrder) {
    view.set_camera({{0.1, 0, 2.5}, {0.1, 0, 0}});
    claims[0].color = glm::vec3(0);
    claims[0].tube = evidence::TubeSettings{.lanes_across = 2, .lane_gap = 0.2, .radius = 0.025};
    Claim behind = claims[0];
    behind.id = "behind";
    behind.color = glm::vec3(1);
    behind.center.z -= 0.5F;
    behind.tube = evidence::TubeSettings{.lanes_across = 2, .lane_gap = 0.2, .radius = 0.1};
    claims.push_back(behind);
    draw_flat(0, 0, 0);
    const int axis = pixel_of(floor_point(0, 0));
    EXPECT_NEAR(luma[axis], 16, 1);
    EXPECT_GT(luma[axis + 3 * width], 60);

    const std::vector<int> first_order = luma;
    std::swap(claims[0], claims[1]);
    draw(0);
    EXPECT_EQ(luma, first_order);
}

TEST_F(Drawing, AViewThatNobodyPicksShowsTheSameTubes) {
    View plain{rig().device, {.width = width, .height = height, .camera = view.setup().camera, .is_pickable = false}};
    for (std::uint64_t version = 0; version < ages; ++version)
        draw_flat(version, 0.1F * static_cast<float>(version), 0.6F);
    const std::vector<glm::vec3> truth = rig().radiance(view);
    rig().draw(frame, plain);
    EXPECT_EQ(rig().radiance(plain), truth);
    EXPECT_GT(std::ranges::count_if(truth, [](glm::vec3 light) { return light.r > 0.1; }), 500);
}

TEST_F(Drawing, EachRowKeepsItsAgeWhereverTheEyeStandsAmongThem) {
    claims[0].tube = evidence::TubeSettings{.lanes_across = 2, .lane_gap = 0.2, .radius = 0.05};
    for (std::uint64_t version = 0; version < ages; ++version) draw_flat(version, 0, 0);
    for (const float z : {0.5F, -0.4F, -0.8F, -1.2F, -2.5F}) {
        view.set_camera({{0.1, 4, z}, {0.1, 0, -0.8}, {1, 0, 0}, 40});
        draw(ages - 1);
        float younger = INFINITY;
        for (int age = 0; age < static_cast<int>(ages); ++age) {
            const Candidate& seen = candidates[pixel_of(floor_point(1, age))];
            ASSERT_EQ(seen.field, evidence::field_id("tubes") + 1);
            ASSERT_LT(seen.radiance.b * seen.coverage, younger) << z;
            younger = seen.radiance.b * seen.coverage;
        }
    }
}

TEST_F(Drawing, ALabelIsExactInPlaceAndColourAndNothingElseIsDrawn) {
    view.set_camera({{0, 0, 1}, {0, 0, 0}});
    claims = {{.id = "name", .resource = "text", .encoding = evidence::Encoding::label, .color = {1, 0, 0}},
              {.id = "deferred", .resource = "absent"}};
    text[0] = 0;
    draw(0);
    std::vector<int> expected(luma.size(), 16);
    // Full red is luma 63 in BT.709's limited range.
    for (int texel = 1; texel < 21; ++texel) expected[(59 + texel / 7) * width + 98 + texel % 7] = 63;
    EXPECT_EQ(luma, expected);
    EXPECT_EQ(first_chroma, glm::ivec2(128, 128));
}

}  // namespace
}  // namespace fieldloom::render
