#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <random>

#include "fieldloom/render/blue_noise.hpp"
#include "fieldloom/render/validated_test.hpp"

namespace fieldloom::render {
namespace {

using evidence::Claim;
using Light = std::vector<glm::vec3>;

constexpr int width = 64;
constexpr int height = 48;

/// Level squares seen from above, with a world unit to each pixel at Y = 0 and the origin at the top left corner.
class Resolving : public ValidatedTest {
protected:
    static Claim square(evidence::Key id, glm::vec2 centre, float side, glm::vec3 color, float lift = 0) {
        return {.id = id,
                .resource = "white",
                .encoding = evidence::Encoding::image,
                .center = {centre.x, lift, centre.y},
                .size = glm::vec3(side),
                .color = color,
                .material = {.metallic = 1, .emission = 1}};
    }

    Light draw(int frames = 1) {
        for (int number = 0; number < frames; ++number) rig().draw(frame, view);
        return rig().radiance(view);
    }

    /// The RMS error of the red light against the share of each pixel that the first claim covers.
    float coverage_error(const Light& light) const {
        const Claim& claim = frame.claims[0];
        const glm::vec2 centre(claim.center.x, claim.center.z);
        const float full = light[static_cast<int>(centre.y) * width + static_cast<int>(centre.x)].r;
        float squares = 0;
        for (int index = 0; index < width * height; ++index) {
            const glm::vec2 away = glm::abs(glm::vec2(index % width, index / width) + 0.5F - centre);
            const glm::vec2 share = glm::clamp(claim.size.x / 2 + 0.5F - away, 0.0F, 1.0F);
            squares += std::pow(light[index].r / full - share.x * share.y, 2.0F);
        }
        return std::sqrt(squares / (4 * claim.size.x));
    }

    static constexpr ViewSetup setup{
        .width = width, .height = height, .camera = {{32, 2400, 24}, {32, 0, 24}, {0, 0, -1}, 1.145877}};
    View view{rig().device, setup};
    std::vector<std::uint8_t> white{255};
    evidence::Frame frame{
        .resources = {resource_of("white", evidence::ResourceKind::texture2d, evidence::Format::gray8, {1}, white)}};
};

TEST_F(Resolving, AStillEdgeConvergesToItsCoverage) {
    frame.claims = {square("red", {30.3, 22.6}, 20, {1, 0, 0})};
    EXPECT_GT(coverage_error(draw()), 0.25);
    EXPECT_LT(coverage_error(draw(127)), 0.02);
}

TEST_F(Resolving, AMovingEdgeStaysSharpAndLeavesNoTrail) {
    frame.claims = {square("red", {12, 12}, 16, {1, 0, 0})};
    for (int number = 0; number < 60; ++number) {
        frame.claims[0].center += glm::vec3(0.61, 0, 0.27);
        rig().draw(frame, view);
    }
    EXPECT_LT(coverage_error(rig().radiance(view)), 0.1);  // One sample a pixel gives 0.29.
}

TEST_F(Resolving, AnExpiredClaimLeavesNoPixelAndOthersKeepTheirHistory) {
    for (const float drift : {0.0F, 0.3F}) {
        frame.time_s = 0;
        frame.resources.resize(1);
        frame.resources.push_back(frame.resources[0]);
        frame.resources[1].key = "passing";
        frame.resources[1].valid.to_s = 1;
        // The second is so small that most samples miss it.
        frame.claims = {square("stays", {14.3, 22.6}, 20, {1, 0, 0}), square("speck", {8.4, 22.4}, 0.6, {0, 9, 0}, 1),
                        square("goes", {44.4, 22.4}, 9, {0, 1, 0}, 1)};
        frame.claims[1].resource = frame.claims[2].resource = "passing";
        for (int number = 0; number < 30; ++number) {
            frame.claims[2].center.x += drift;
            rig().draw(frame, view);
        }
        ASSERT_GT(draw()[22 * width + 8].g, 1);
        frame.time_s = 1;
        const Light light = draw();
        for (const glm::vec3 pixel : light) ASSERT_EQ(pixel.g, 0);
        EXPECT_LT(coverage_error(light), 0.06);
    }
}

TEST_F(Resolving, NewEvidenceShowsAtOnce) {
    frame.claims = {square("square", {30.3, 22.6}, 20, {1, 0, 0})};
    draw(20);
    frame.claims[0].color = {0, 1, 0};
    for (const glm::vec3 pixel : draw()) ASSERT_EQ(pixel.r, 0);
    draw(20);
    white[0] = 0;
    ++frame.resources[0].version;
    for (const glm::vec3 pixel : draw()) ASSERT_EQ(pixel.g, 0);
}

TEST_F(Resolving, LightThatIsNotFiniteNeverEntersTheHistory) {
    std::vector<evidence::Vertex> corners{{.position = {-2, 0, -2}}, {.position = {2, 0, -2}}, {.position = {0, 0, 2}}};
    const std::vector<std::uint32_t> indices{0, 1, 2};
    frame.resources.push_back(
        resource_of("mesh", evidence::ResourceKind::mesh, evidence::Format::vertex, {3}, corners));
    frame.resources[1].indices = indices;
    frame.claims = {{.id = "mesh",
                     .resource = "mesh",
                     .encoding = evidence::Encoding::mesh,
                     .center = {32, 0, 24},
                     .size = glm::vec3(9)}};
    const Light clean = draw(8);
    for (const float poison : {NAN, INFINITY, -INFINITY, 1e38F}) {
        for (const bool in_normal : {false, true}) {
            const evidence::Vertex kept = corners[0];
            (in_normal ? corners[0].normal.x : corners[0].color.r) = poison;
            ++frame.resources[1].version;
            for (const glm::vec3 pixel : draw(2)) ASSERT_TRUE(std::isfinite(pixel.r + pixel.g + pixel.b));
            corners[0] = kept;
            ++frame.resources[1].version;
            ASSERT_EQ(draw(8)[24 * width + 32], clean[24 * width + 32]);
        }
    }
}

TEST_F(Resolving, ManyClaimsGiveOnePictureInAnyOrder) {
    const std::vector<std::string> ids{"a", "b", "c", "d", "e", "f", "g"};
    for (std::size_t index = 0; index < ids.size(); ++index) {
        const auto lift = static_cast<float>(index * 3 % 7);
        frame.claims.push_back(
            square(ids[index], {29 + lift, 24}, 20, lift == 6 ? glm::vec3(1, 0, 0) : glm::vec3(0, 1, 0), lift));
        frame.claims.back().material.opacity = 0.25F;
    }
    const Light first = draw(3);
    const glm::vec3 centre = first[24 * width + 32];
    EXPECT_NEAR(centre.g / centre.r, 3 * (1 - std::pow(0.75, 6)), 0.02);
    for (std::uint32_t seed = 0; seed < 3; ++seed) {
        std::ranges::shuffle(frame.claims, std::mt19937(seed));
        view.resize(width, height);
        EXPECT_EQ(draw(3), first);
    }
}

TEST_F(Resolving, TubesBeforeSampledThingsAreNotBlurredByHistory) {
    const std::vector<float> column(8, 0.3F);
    frame.resources.push_back(
        resource_of("ring", evidence::ResourceKind::rolling_texture, evidence::Format::float32, {8, 1, 4}, column));
    frame.claims = {{.id = "tubes",
                     .resource = "ring",
                     .center = {32, 20, 10},
                     .size = glm::vec3(30),
                     .tube = evidence::TubeSettings{.radius = 0.4}}};
    const Light alone = draw();
    ASSERT_GT(std::ranges::max(alone, {}, [](glm::vec3 light) { return light.r; }).r, 0.1);
    frame.claims.push_back(square("black", {32, 24}, 20, glm::vec3(0)));
    const Light before_black = draw(9);
    for (std::size_t index = 0; index < alone.size(); ++index)
        ASSERT_LT(glm::distance(alone[index], before_black[index]), 2e-3);
}

TEST_F(Resolving, HistoryTakes48BytesAPixel) {
    frame.claims = {square("red", {30, 22}, 20, {1, 0, 0})};
    draw();
    std::size_t bytes = 0;
    for (const Reservoirs& reservoirs : view.targets().history) {
        bytes += gpu::Device::bytes_of(reservoirs.light) + gpu::Device::bytes_of(reservoirs.identity);
    }
    EXPECT_LE(bytes, 48 * width * height);
}

TEST_F(Resolving, EachPacketAndTheResolveAreTimed) {
    frame.claims = {square("b", {30, 22}, 20, {1, 0, 0}), square("a", {30, 22}, 20, {1, 0, 0})};
    const Measurement& measured = rig().draw(frame, view);
    ASSERT_EQ(measured.packet_ms.size(), 2);
    EXPECT_GT(std::ranges::min(measured.packet_ms), 0);
    EXPECT_GT(measured.resolve_ms, 0);
    EXPECT_GT(measured.overhead_ms, measured.resolve_ms);
}

TEST(BlueNoise, HasNextToNoPowerAtLowFrequencies) {
    for (const std::uint32_t threshold : {400U, 2048U, 3600U}) {
        const double share = threshold / 4096.0;
        double power = 0;
        for (int wave = 1; wave < 25; ++wave) {
            std::complex<double> sum;
            for (int index = 0; index < noise_side * noise_side; ++index) {
                const int phase = wave % 5 * (index % noise_side) + wave / 5 * (index / noise_side);
                if (blue_noise()[index] < threshold) sum += std::polar(1.0, 2 * std::numbers::pi * phase / noise_side);
            }
            power += std::norm(sum) / 24;
        }
        EXPECT_LT(power, 0.1 * 4096 * share * (1 - share));  // A tenth of white noise's.
    }
}

}  // namespace
}  // namespace fieldloom::render
