// Each lowering against a closed form.
#include <algorithm>
#include <cmath>
#include <glm/gtc/quaternion.hpp>
#include <random>

#include "fieldloom/render/client_shaders.hpp"
#include "fieldloom/render/validated_test.hpp"

namespace fieldloom::render {
namespace {

using evidence::Encoding;
using evidence::Format;
using evidence::ResourceKind;

constexpr int width = 96;
constexpr int height = 64;
constexpr int pixels = width * height;
constexpr int middle = height / 2 * width + width / 2;

class Lowerings : public ValidatedTest {
protected:
    Lowerings() { view.set_jitter({0, 0}); }

    void draw() {
        invalid = rig().draw(frame, view).invalid_primitives;
        ASSERT_EQ(rig().plan->packets.size(), frame.claims.size());
        found = rig().candidates(view);
    }

    glm::vec3 mean_light(int frames) {
        for (int number = 0; number < frames; ++number) rig().draw(frame, view);
        return rig().radiance(view)[middle];
    }

    glm::vec3 ray_of(int pixel) const {
        const evidence::Camera& camera = view.setup().camera;
        const glm::vec2 at =
            (glm::vec2(pixel % width, pixel / width) + 0.5F - glm::vec2(width, height) / 2.0F) / float{height};
        return glm::normalize(camera.focal_length() * camera.forward() + at.x * camera.right() + at.y * camera.down());
    }

    glm::vec3 point_of(int pixel) const {
        return view.setup().camera.position + found[pixel].path_length * ray_of(pixel);
    }

    int pixel_of(glm::vec3 point) const {
        const glm::ivec2 seen(view.project(point));
        return seen.y * width + seen.x;
    }

    /// Declares a page or a volume with the function's values over the box from -0.5 to 0.5.
    template <class Function>
    void declare_field(std::uint32_t depth, const Function& function) {
        numbers.clear();
        for (std::uint32_t index = 0; index < 33 * 33 * depth; ++index) {
            numbers.push_back(
                function(glm::vec3(glm::uvec3(index % 33, index / (33 * 33), index / 33 % 33)) / 32.0F - 0.5F));
        }
        const ResourceKind kind = depth > 1 ? ResourceKind::volume : ResourceKind::surface_page;
        frame.resources = {resource_of("data", kind, Format::float32, {33, 33, depth}, numbers)};
    }

    void claim(Encoding encoding) { frame.claims = {{.id = "it", .resource = "data", .encoding = encoding}}; }

    View view{rig().device,
              {.width = width, .height = height, .camera = {{0.4, 1.3, 1.6}}, .background = glm::vec3(1)}};
    evidence::Frame frame;
    std::vector<float> numbers;
    std::vector<Candidate> found;
    std::uint64_t invalid = 0;
};

TEST_F(Lowerings, AClosedMeshHasNoCracksFromInsideHoweverItIsTurned) {
    std::vector<evidence::Vertex> corners(9, {.position = glm::vec3(NAN)});
    for (int bits = 0; bits < 8; ++bits) corners[bits].position = 10 * glm::ivec3(bits & 1, bits >> 1 & 1, bits >> 2);
    const std::vector<std::uint32_t> indices{0, 1, 2, 1, 3, 2, 4, 6, 5, 5, 6, 7, 0, 4, 1, 1, 4, 5, 2, 3,
                                             6, 3, 7, 6, 0, 2, 4, 2, 6, 4, 1, 5, 3, 3, 5, 7, 0, 7, 8};
    frame.resources = {resource_of("data", ResourceKind::mesh, Format::vertex, {9}, corners)};
    frame.resources[0].indices = indices;
    frame.resources[0].bounds = {glm::vec3(0), glm::vec3(10)};
    claim(Encoding::mesh);
    frame.claims[0].size = {6, 4, 5};
    std::mt19937 random(2);
    std::normal_distribution<float> normal;
    for (int round = 0; round < 6; ++round) {
        const glm::quat turn =
            glm::normalize(glm::quat(normal(random), normal(random), normal(random), normal(random)));
        frame.claims[0].rotation = {turn.x, turn.y, turn.z, turn.w};
        view.set_camera({{0.3, 0.2, 1}, {}, {0, 1, 0}, 110});
        draw();
        EXPECT_EQ(invalid, 1);
        for (int pixel = 0; pixel < pixels; ++pixel) {
            const glm::vec3 local = glm::abs(glm::inverse(turn) * point_of(pixel) / frame.claims[0].size);
            ASSERT_EQ(found[pixel].coverage, 1);
            ASSERT_NEAR(std::max({local.x, local.y, local.z}), 0.5, 1e-4);
            ASSERT_EQ(found[pixel].field, evidence::field_id("it"));
        }
    }
}

TEST_F(Lowerings, GroundHasItsPagesHeightAndAHoleWhereNothingWasMeasured) {
    declare_field(1, [](glm::vec3 at) {
        return std::max(std::abs(at.x), std::abs(at.z)) < 0.04 ? NAN : 0.5F + 0.5F * at.x - 0.25F * at.z;
    });
    claim(Encoding::height);
    draw();
    EXPECT_EQ(invalid, 30);  // Those that touch 3 by 3 vertices.
    EXPECT_EQ(found[pixel_of({0, 0, 0})].coverage, 0);
    const glm::vec3 normal = glm::normalize(glm::vec3(-0.5, 1, 0.25));
    int covered = 0;
    for (int pixel = 0; pixel < pixels; ++pixel) {
        const glm::vec3 eye = view.setup().camera.position;
        const glm::vec3 hit = eye - ray_of(pixel) * glm::dot(eye, normal) / glm::dot(ray_of(pixel), normal);
        const float reach = std::max(std::abs(hit.x), std::abs(hit.z));
        if (reach < 0.07) continue;
        ASSERT_EQ(found[pixel].coverage, reach < 0.5);
        if (found[pixel].coverage == 0) continue;
        ASSERT_LT(glm::distance(point_of(pixel), hit), 1e-4);
        ASSERT_GT(glm::dot(found[pixel].normal, normal), 0.999);
        ++covered;
    }
    EXPECT_GT(covered, 500);
}

TEST_F(Lowerings, ALevelSetIsItsSphereAndAnOutlineItsCylinder) {
    for (const bool is_page : {false, true}) {
        const glm::vec3 mask(1, is_page ? 0 : 1, 1);
        declare_field(is_page ? 1 : 33, [&](glm::vec3 at) { return glm::length(at * mask) - 0.4F; });
        claim(is_page ? Encoding::outline : Encoding::level_set);
        draw();
        int on_side = 0;
        for (int pixel = 0; pixel < pixels; ++pixel) {
            if (found[pixel].coverage == 0) continue;
            const glm::vec3 point = point_of(pixel);
            const bool is_lid = point.y > 0.4999;
            on_side += is_lid ? 0 : 1;
            ASSERT_LT(glm::length(point * mask), 0.402);
            ASSERT_GT(glm::length(point * mask), is_lid ? 0 : 0.398);
            ASSERT_GT(glm::dot(found[pixel].normal, is_lid ? glm::vec3(0, 1, 0) : glm::normalize(point * mask)), 0.99);
        }
        EXPECT_GT(on_side, 600);
    }
}

TEST_F(Lowerings, AnImageLiesWithItsTopRowFarthest) {
    const std::vector<std::uint32_t> texels{0xFF0000FF, 0xFF00FF00, 0xFFFF0000, 0};
    frame.resources = {resource_of("data", ResourceKind::surface_page, Format::rgba8, {2, 2}, texels)};
    claim(Encoding::image);
    draw();
    for (int primary = 0; primary < 3; ++primary) {
        const glm::vec3 light = found[pixel_of({primary == 1 ? 0.4 : -0.4, 0, primary == 2 ? 0.4 : -0.4})].radiance;
        EXPECT_GT(light[primary], 0.8 * (light.r + light.g + light.b));
    }
    EXPECT_EQ(found[pixel_of({0.4, 0, 0.4})].coverage, 0);
}

TEST_F(Lowerings, AVolumeAbsorbsByBeersLawAsFarAsWhatIsOpaque) {
    view.set_camera({{0, 20, 0}, {}, {0, 0, 1}, 4});
    declare_field(33, [](glm::vec3 at) { return at.x > 0.3 ? INFINITY : at.y + 0.5F; });
    claim(Encoding::extinction);
    frame.claims[0].color = {1, 0.5, 1};
    frame.claims[0].field.optical_depth = 2;
    const glm::vec3 light = mean_light(16);
    EXPECT_NEAR(light.r, std::exp(-1), 0.005);
    EXPECT_NEAR(light.g, std::exp(-1) / 2, 0.005);
    EXPECT_NEAR(rig().radiance(view)[pixel_of({0.42, 0, 0})].g, 1, 1e-3);

    const std::vector<std::uint8_t> white{255};
    frame.resources.push_back(resource_of("white", ResourceKind::texture2d, Format::gray8, {1}, white));
    frame.claims.push_back({.id = "later by name", .resource = "white", .encoding = Encoding::image});
    frame.claims[0].encoding = Encoding::density;
    draw();
    EXPECT_NEAR(found[pixels + middle].transmittance, std::exp(-0.75), 0.02);  // One step's worth of doubt.
    EXPECT_GT(found[pixels + middle].radiance.r, 0.1);
}

TEST_F(Lowerings, SplatsBlendInDepthOrder) {
    view.set_camera({{0, 0, 8}, {}, {0, 1, 0}, 6});
    const std::vector<evidence::Splat> splats{
        {{0, 0, -0.2}, 0.4, {0, 1, 0, 0.5}}, {{0, 0, 0.2}, 0.4, {1, 0, 0, 0.4}}, {{0, 0, 0.3}, NAN, {9, 9, 9, 1}}};
    frame.resources = {resource_of("data", ResourceKind::structured_buffer, Format::splat, {3}, splats)};
    claim(Encoding::splat);
    view.set_background({0, 0, 1});
    mean_light(100);
    draw();
    EXPECT_EQ(invalid, 1);
    const std::vector<glm::vec3> light = rig().radiance(view);
    glm::vec3 bias(0);
    float squares = 0;
    for (int pixel = 0; pixel < pixels; ++pixel) {
        const auto opacity_of = [&](const evidence::Splat& splat) {
            const float miss =
                glm::length(glm::cross(splat.position - view.setup().camera.position, ray_of(pixel))) / splat.radius;
            return miss < 1.4 ? splat.color.a * std::exp(-2 * miss * miss) : 0;
        };
        const float front = opacity_of(splats[1]);
        const float back = opacity_of(splats[0]);
        const glm::vec3 error = light[pixel] - glm::vec3(front, (1 - front) * back, (1 - front) * (1 - back));
        bias += error / float{pixels};
        squares += glm::dot(error, error) / (3 * pixels);
    }
    EXPECT_LT(glm::length(bias), 0.002);
    EXPECT_LT(std::sqrt(squares), 0.018);  // White noise would leave 0.03.
}

TEST_F(Lowerings, TubesSheetsAndSplatsAgreeOnEachSamplesPlaceLaneAndMotion) {
    constexpr int bins = 5;
    constexpr int ages = 4;
    const auto value_of = [](int bin, int lane, int version) {
        return 0.02F * static_cast<float>(bin + 3 * lane + version % 5);
    };
    view.set_camera({{0, 2.2, 1}});
    for (const evidence::Key lowering : {"tubes", "generated-mesh", "splats"}) {
        claim(Encoding::tube);
        frame.claims[0].lowering = lowering;
        frame.claims[0].size = {2, 1, 1.4};
        frame.claims[0].tube = evidence::TubeSettings{.lanes_across = 2, .radius = 0.04, .first_lane = 1};
        int checked = 0;
        for (int version = 0; version < 2 * ages + 1; ++version) {
            numbers.clear();
            for (int index = 0; index < 3 * bins; ++index)
                numbers.push_back(value_of(index % bins, index / bins, version));
            frame.resources = {
                resource_of("data", ResourceKind::rolling_texture, Format::float32, {bins, 3, ages}, numbers)};
            frame.resources[0].version = version;
            draw();
            for (int index = 0; index < 2 * 3 * ages; ++index) {
                const int bin = 1 + index % 3;
                const int lane = 1 + index / 3 % 2;
                const int age = index / 6;
                const glm::vec3 place(lane - 2 + bin / 4.0, value_of(bin, lane, std::max(version - age, 0)) - 0.5,
                                      0.7 - 0.35 * age);
                const Candidate& seen = found[pixel_of(place)];
                ASSERT_TRUE(age <= version || seen.coverage == 0);
                if (age == 0 || age >= std::min(version, ages - 1))
                    continue;  // A sheet's edge may miss the pixel's centre.
                if (lowering == "splats" && seen.coverage == 0) continue;
                ++checked;
                ASSERT_GT(seen.coverage, 0) << lowering;
                ASSERT_EQ(seen.field, evidence::field_id("it") + lane);
                ASSERT_LT(glm::distance(point_of(pixel_of(place)), place), 0.04);
                const glm::vec2 motion = view.project(place + glm::vec3(0, 0, 0.35)) - view.project(place);
                ASSERT_LT(glm::distance(seen.to_previous, motion), 0.2);
            }
        }
        EXPECT_GT(checked, 65);  // Of 78. A splat takes a sample by chance.
    }
}

TEST_F(Lowerings, AWaveformSwingsBothWaysInItsRampsColours) {
    view.set_camera({{0, 0, 2}});
    numbers = {-0.4, -0.4, -0.4, 0.4, 0.4, 0.4};
    const std::vector<std::uint32_t> green{0xFF00FF00};
    frame.resources = {resource_of("data", ResourceKind::rolling_texture, Format::float32, {6}, numbers),
                       resource_of("green", ResourceKind::texture2d, Format::rgba8, {1}, green)};
    claim(Encoding::tube);
    frame.claims[0].tube = evidence::TubeSettings{.radius = 0.02, .waveform = true};
    frame.claims[0].material.ramp = "green";
    draw();
    for (const float side : {-1.0F, 1.0F}) {
        const Candidate& seen = found[pixel_of({0.4 * side, 0.2 * side, 0.5})];
        EXPECT_GT(seen.coverage * seen.radiance.g, 0.1);
        EXPECT_EQ(seen.radiance.r, 0);
        EXPECT_EQ(found[pixel_of({0.4 * side, -0.2 * side, 0.5})].coverage, 0);
    }
}

TEST_F(Lowerings, AClientsOwnLoweringGetsItsDataAndValues) {
    rig().renderer.add(
        "compute",
        make_compute_lowering(rig().device, {SHADER_FOLDER, SHADER_FOLDER, true,
                                             [](const auto& /*path*/, const auto& errors) { EXPECT_EQ(errors, ""); }}));
    numbers = {0, 0, 0.75};
    frame.resources = {evidence::shader_resource("data", "own_lowering_test.glsl"),
                       resource_of("numbers", ResourceKind::structured_buffer, Format::float32, {3}, numbers)};
    claim(Encoding::compute);
    frame.claims[0].distance = {.values = {0, 0, 0, 0, 0, 0.25}, .texture = "numbers"};
    draw();
    const int pixel = pixel_of({0.1, 0.5, 0.2});
    EXPECT_NEAR(point_of(pixel).y, 0.5, 1e-4);
    EXPECT_EQ(found[pixel].radiance, glm::vec3(0.75, 0.25, 0));
    EXPECT_EQ(found[pixel].field, evidence::field_id("it"));
    EXPECT_EQ(found[0].coverage, 0);
}

TEST_F(Lowerings, BoundsShowTheBoxsEdgesAlone) {
    declare_field(1, [](glm::vec3 /*at*/) { return 0.0F; });
    claim(Encoding::bounds);
    view.set_background(glm::vec3(0));
    rig().draw(frame, view);
    const Picture picture = view.read_back();
    rig().device.run();
    for (const glm::vec3 on_edge : {glm::vec3(0, 0.5, 0.5), glm::vec3(-0.5, 0, -0.5), glm::vec3(0.5, 0.5, 0)}) {
        EXPECT_GT(picture.luma[pixel_of(on_edge)], 80);
    }
    EXPECT_NEAR(picture.luma[pixel_of({0, 0.5, 0})], 16, 1);
}

}  // namespace
}  // namespace fieldloom::render
