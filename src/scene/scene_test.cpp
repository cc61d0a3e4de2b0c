#include "fieldloom/scene/scene.hpp"

#include <ImfRgbaFile.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <glm/gtc/quaternion.hpp>
#include <random>

#include "fieldloom/assets/data/gltf.hpp"
#include "fieldloom/core/error.hpp"

namespace fieldloom::scene {
namespace {

namespace fs = std::filesystem;
using evidence::ResourceKind;
using Floats = std::vector<float>;
using namespace std::string_literals;

template <class Item>
std::vector<Item> items_in(std::span<const std::byte> bytes) {
    std::vector<Item> items(bytes.size() / sizeof(Item));
    std::memcpy(items.data(), bytes.data(), bytes.size());
    return items;
}

template <class Item>
std::string as_text(const std::vector<Item>& items) {
    return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item)};
}

std::string npy(const std::string& type, const std::string& order, const std::string& shape, const std::string& data) {
    const std::string header = "{'descr': '" + type + "', 'fortran_order': " + order + ", 'shape': " + shape + ", }\n";
    return "\x93NUMPY\x01\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

class Files : public testing::Test {
protected:
    void SetUp() override { fs::create_directory(folder); }
    void TearDown() override { fs::remove_all(folder); }

    fs::path write(const std::string& name, const std::string& contents) const {
        std::ofstream(folder / name, std::ios::binary) << contents;
        return folder / name;
    }

    Floats page(const std::string& name, const std::string& contents, evidence::Extent extent) const {
        const Contents loaded = load_contents(write(name, contents), ResourceKind::surface_page, {});
        EXPECT_EQ(loaded.extent, extent) << contents;
        return items_in<float>(loaded.bytes);
    }

    std::unique_ptr<Scene> scene_of(const std::string& text) const {
        Inputs inputs;
        return read_scene(write("scene.toml", "format = 1\n" + text), inputs);
    }

    static evidence::Resource resource_at(Scene& scene, double time_s) {
        evidence::Frame frame{.time_s = time_s};
        scene.state(frame);
        return frame.resources.at(0);
    }

    fs::path folder = fs::temp_directory_path() / ("fieldloom-scene-" + std::to_string(std::random_device()()));
};

TEST_F(Files, ArraysReadAlikeInAnyTypeAndOrder) {
    const Floats truth{1, 2, 3, -4, 5, 258};
    EXPECT_EQ(page("a.npy", npy("<f4", "False", "(2, 3)", as_text(truth)), {3, 2}), truth);
    EXPECT_EQ(page("a.npy", npy("<f8", "True", "(2, 3)", as_text(std::vector{1., -4., 2., 5., 3., 258.})), {3, 2}),
              truth);
    EXPECT_EQ(page("a.NPY", npy(">i2", "False", "(2, 3, 1)", "\0\1\0\2\0\3\xFF\xFC\0\5\1\2"s), {3, 2}), truth);
    EXPECT_EQ(page("a.npy", npy("<f2", "False", "(2,)", "\0\x3C\0\xC1"s), {2}), (Floats{1, -2.5}));
}

TEST_F(Files, TablesReadAlikeAsPeopleSaveThem) {
    for (const std::string& text : {
             "1.5,-2,30\n4,0.125,6\n"s,
             "\xEF\xBB\xBF"
             "1.5, \u22122, 3e1\r\n\r\n+4, .125, 6"s,
             "1,5;-2;30\r4;0,125;6\r"s,
             "\"1,5\",\"-2\",\"30\"\n\"4\",\"0,125\",\"6\"\n"s,
             "sep=;\nSurvey of 2024;;\n;;\nwest (m);middle;east\n-;-;-\n1.5;-2;30\n4;0.125;6\n;;\n"s,
             "# heights\n   1.5  -2.0     30\n   4.0   0.125   6\n"s,
             "1.5\t-2\t30\t\n4\t0.125\t6\t\n"s,
             ",0,1,2\n0,1.5,-2,30\n1,4,0.125,6\n"s,
             "\xFF\xFE" + as_text(std::vector<char16_t>{'1', '.', '5', '\t', '-', '2', '\t', '3', '0', '\n', '4', '\t',
                                                        '.', '1', '2', '5', '\t', '6'}),
         }) {
        EXPECT_EQ(page("a.csv", text, {3, 2}), (Floats{1.5, -2, 30, 4, 0.125, 6})) << text;
    }
    const Floats gaps = page("a.csv", ",2,NA\n4,nan,6\n7,8,9\n", {3, 3});
    EXPECT_TRUE(std::isnan(gaps.at(0)) && std::isnan(gaps[2]) && std::isnan(gaps[4]));
}

TEST_F(Files, ATableThatIsUnclearNamesItsLine) {
    for (const char* text : {"1,2\n3,4\n5\n", "1,2\n3,4\n5,6,7\n", "1,2\n3,4\n5,6 m\n", "1;2\n3;4\n5;1,234\n"}) {
        try {
            page("a.csv", text, {});
            ADD_FAILURE() << text;
        } catch (const core::BadInput& problem) {
            EXPECT_NE(std::string(problem.what()).find("a.csv:3: "), std::string::npos) << problem.what();
        }
    }
}

TEST_F(Files, PointsAreKnownByTheirColumnsNamesAndTurnedUpright) {
    const fs::path file = write("a.csv", "Name,Blue,Z (m),Y (m),X (m),Red,Green\n\"a, b\",0,3,2,1,255,188\n");
    const auto splat = items_in<evidence::Splat>(load_contents(file, ResourceKind::structured_buffer, {}).bytes).at(0);
    EXPECT_EQ(splat.position, glm::vec3(1, 3, -2));
    EXPECT_LT(glm::distance(splat.color, glm::vec4(1, 0.5, 0, 1)), 0.005);
    EXPECT_GT(splat.radius, 0);
}

TEST_F(Files, AnExrKeepsItsLightWhereverItsWindowLies) {
    std::array<Imf::Rgba, 7> pixels;
    pixels[5] = {100, 2, 0.5F, 1};
    pixels[6] = {1, 2, 3, 0.5F};
    {
        const Imath::Box2i window({5, 0}, {6, 0});
        Imf::RgbaOutputFile file((folder / "a.exr").c_str(), window, window);
        file.setFrameBuffer(pixels.data(), 1, pixels.size());
        file.writePixels(1);
    }
    const std::string whole = *core::read_file(folder / "a.exr");
    EXPECT_EQ(page("b.exr", whole, {2}), (Floats{100, 2, 0.5, 1, 2, 4, 6, 0.5}));
    EXPECT_THROW(page("b.exr", whole.substr(0, whole.size() - 4), {}), core::BadInput);
}

TEST_F(Files, AModelIsFlattenedThroughItsNodes) {
    write("square.bin", as_text(Floats{0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0}));
    std::string model = R"({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}],
        "nodes": [{"children": [1], "translation": [10, 0, 0], "rotation": [0, 0.70710678, 0, 0.70710678]},
                  {"mesh": 0, "scale": [-2, 1, 1]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 5, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [1, 0.5, 0, 0.25]}}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 4}],
        "bufferViews": [{"buffer": 0, "byteLength": 48}], "buffers": [{"uri": "square.bin", "byteLength": 48}]})";
    const assets::Mesh mesh = assets::read_gltf(write("a.gltf", model));
    ASSERT_EQ(mesh.indices.size(), 6);
    for (const std::size_t first : {0, 3}) {
        const auto at = [&](std::size_t corner) { return mesh.vertices[mesh.indices[first + corner]].position; };
        EXPECT_LT(glm::distance(glm::cross(at(1) - at(0), at(2) - at(0)), glm::vec3(2, 0, 0)), 1e-5);
    }
    EXPECT_LT(glm::distance(mesh.vertices[1].position, glm::vec3(10, 0, 2)), 1e-5);
    EXPECT_LT(glm::distance(mesh.vertices[1].normal, glm::vec3(1, 0, 0)), 1e-5);
    EXPECT_EQ(mesh.vertices[1].color, glm::vec4(1, 0.5, 0, 1));
    EXPECT_EQ(mesh.other_files, std::vector{folder / "square.bin"});

    model.insert(model.find("\"pbrMetallicRoughness"), R"("alphaMode": "BLEND", )");
    EXPECT_EQ(assets::read_gltf(write("a.gltf", model)).vertices[1].color.a, 0.25);

    model.replace(model.find("\"count\": 4"), 10, "\"count\": 5");
    EXPECT_THROW(assets::read_gltf(write("a.gltf", model)), core::BadInput);
}

TEST_F(Files, ClaimsAndTheCameraAreTurnedAlike) {
    const auto scene = scene_of(R"(camera = {position = [0, -6, 0], look_at = [0, 0, 0]}
        claim = [{id = "a", resource = "r", encoding = "height", center = [1, 0, 2], size = [4, 5, 6], rotation_degrees = [0, 0, 90]}])");
    const evidence::Claim& claim = scene->claims().at(0);
    const glm::vec3 seen = scene->camera.project(claim.center) / scene->camera.focal_length();
    EXPECT_NEAR(seen.x, 1.0 / 6, 1e-6);
    EXPECT_NEAR(seen.y, -2.0 / 6, 1e-6);
    EXPECT_EQ(claim.size, glm::vec3(4, 6, 5));
    const glm::quat turn(claim.rotation.w, glm::vec3(claim.rotation));
    EXPECT_LT(glm::distance(turn * scene->camera.right(), scene->camera.forward()), 1e-6);
}

TEST_F(Files, TheDefaultCameraFillsAWidePictureWithATurnedClaim) {
    for (const float degrees : {0.0F, 90.0F}) {
        const auto scene = scene_of(
            R"(claim = [{id = "a", resource = "r", encoding = "height", size = [8, 1, 1], rotation_degrees = [0, )" +
            std::to_string(degrees) + ", 0]}]");
        const glm::vec3 half = degrees == 0 ? glm::vec3(4, 0.5, 0.5) : glm::vec3(0.5, 4, 0.5);
        float fill = 0;
        for (int bits = 0; bits < 8; ++bits) {
            const glm::vec3 side(2 * glm::ivec3(bits & 1, bits >> 1 & 1, bits >> 2) - 1);
            const glm::vec3 seen = glm::abs(scene->camera.project(side * half));
            fill = std::max({fill, seen.x * 18 / 16, seen.y * 2});
        }
        EXPECT_GT(fill, 0.8);
        EXPECT_LT(fill, 1);
    }
}

TEST_F(Files, AFilesRowsRollRoundTheRing) {
    write("a.csv", "0,5\n1,6\n2,7\n3,8\n4,9\n");
    const auto scene = scene_of(
        R"(resource = [{key = "r", kind = "rolling-texture", file = "a.csv", ages = 3, ages_per_second = 2}])");
    const evidence::Resource first = resource_at(*scene, 0);
    const evidence::Resource later = resource_at(*scene, 4.2);
    EXPECT_EQ(items_in<float>(first.payload), (Floats{0, 5, 1, 6, 2, 7}));
    EXPECT_EQ(items_in<float>(later.payload), (Floats{3, 8, 4, 9, 0, 5}));
    EXPECT_EQ(later.version - first.version, 8);
}

TEST_F(Files, WhatWasFedOutlastsAReloadAndExpires) {
    const std::string text =
        R"(resource = [{key = "r", kind = "rolling-texture", live = true, extent = [1, 1, 3], timeout_s = 2}])";
    const auto older = scene_of(text);
    for (int age = 0; age < 10; ++age) older->feed("r", 0, bytes_of(Floats{static_cast<float>(age)}));
    const std::uint64_t version = resource_at(*older, 5).version;
    const auto newer = scene_of(text);
    newer->succeed(*older);
    const evidence::Resource ring = resource_at(*newer, 6);
    EXPECT_EQ(items_in<float>(ring.payload), (Floats{7, 8, 9}));
    EXPECT_EQ(ring.version, version);
    EXPECT_EQ(ring.valid.to_s, 7);
}

TEST_F(Files, APartThatWasNotFedIsNoSample) {
    const auto scene = scene_of(R"(resource = [{key = "r", kind = "surface-page", live = true, extent = [3, 1]}])");
    scene->feed("r", 4, bytes_of(Floats{5}));
    EXPECT_THROW(scene->feed("r", 8, bytes_of(Floats{1, 2})), core::BadInput);
    EXPECT_THROW(scene->feed("r", UINT64_MAX - 3, bytes_of(Floats{1, 2})), core::BadInput);
    EXPECT_THROW(scene->feed("r", 2, bytes_of(Floats{1})), core::BadInput);
    const Floats values = items_in<float>(resource_at(*scene, 0).payload);
    EXPECT_TRUE(std::isnan(values.at(0)) && values[1] == 5 && std::isnan(values.at(2)));
}

}  // namespace
}  // namespace fieldloom::scene
