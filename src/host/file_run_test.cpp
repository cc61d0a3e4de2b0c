#include "fieldloom/host/file_run.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace fieldloom::host {
namespace {

using Bytes = std::vector<std::uint8_t>;

constexpr std::uint32_t width = 98;  // No whole number of blocks.
constexpr std::uint32_t height = 54;

/// A camera that shows noise, with tubes over its middle if asked.
struct Filming final : Client {
    Filming() { std::ranges::generate(nv12, std::mt19937(1)); }

    void state(std::uint64_t frame_number, evidence::Frame& frame) override {
        frame.resources = {{.key = "camera",
                            .format = evidence::Format::nv12,
                            .extent = {width, height},
                            .payload = std::as_bytes(std::span(nv12))},
                           {.key = "ring",
                            .kind = evidence::ResourceKind::rolling_texture,
                            .extent = {4, 1, 2},
                            .payload = std::as_bytes(std::span(column))}};
        frame.claims = {
            {.id = "camera", .resource = "camera", .encoding = evidence::Encoding::camera},
            {.id = "tubes",
             .resource = "ring",
             .purpose = frame_number < tubes_from ? evidence::Purpose::debug : evidence::Purpose::production,
             .tube = evidence::TubeSettings{.radius = 0.05}}};
    }

    Bytes nv12 = Bytes(std::size_t{width} * height * 3 / 2);
    std::vector<float> column{0.2, 0.9, 0.4, 0.6};
    std::uint64_t tubes_from = 2;
};

Sink keep_in(std::vector<Bytes>& pictures) {
    return [&pictures](const render::Picture& picture) {
        Bytes& packed = pictures.emplace_back();
        for (std::size_t row = 0; row < picture.height * 3 / 2; ++row) {
            const std::uint8_t* start = row < picture.height ? picture.luma + row * picture.stride
                                                             : picture.chroma + (row - picture.height) * picture.stride;
            packed.insert(packed.end(), start, start + picture.width);
        }
    };
}

TEST(FileRun, NeedsTheGpuOnlyToDrawOverACamera) {
    Filming client;
    std::vector<Bytes> pictures;
    const render::ViewSetup view{.width = width, .height = height, .camera = {{0, 0, 3}}};
    EXPECT_EQ(run_to_file(client, {.frames = 2}, view, keep_in(pictures)).device, "");
    EXPECT_EQ(pictures, std::vector(2, client.nv12));

    const FileRun drawn = run_to_file(client, {.frames = 3}, view, keep_in(pictures));
    EXPECT_NE(drawn.device, "");
    EXPECT_EQ(drawn.tally.frames, 3);
    EXPECT_EQ(drawn.tally.lowerings, (Tally::Counts{{"pass-through", 2}, {"camera", 1}, {"tubes", 1}}));
    const Bytes& covered = pictures.back();
    EXPECT_NE(covered, client.nv12);
    EXPECT_TRUE(std::equal(covered.begin(), covered.begin() + 8 * width, client.nv12.begin()));
}

TEST(CameraLowering, IsDisplayReferredInEveryView) {
    Filming client;
    std::string messages;
    std::vector<Bytes> same;
    std::vector<Bytes> halved;
    Bytes window;
    {
        FrameLoop loop({.on_validation_message = [&](std::string_view message) { messages += message; }});
        loop.add_view({.width = width, .height = height, .background = {1, 0, 0}, .glow = 1}, {keep_in(same)});
        loop.add_view({.width = width / 2 + 8, .height = height / 2, .background = {1, 0, 0}}, {keep_in(halved)});
        loop.add_view({.width = width, .height = height, .layout = render::PictureLayout::bgra},
                      {[&](const render::Picture& picture) { window.assign(picture.luma, picture.luma + 4); }});
        // The top left corner is the yellow of BT.709's 75% colour bars.
        client.nv12[0] = 168;
        client.nv12[width * height] = 44;
        client.nv12[width * height + 1] = 136;
        loop.run(client, {.frames = 2});
    }
    EXPECT_EQ(messages, "");
    EXPECT_EQ(same, std::vector(2, client.nv12));
    const Bytes yellow{0, 191, 191, 255};
    for (int channel = 0; channel < 4; ++channel) EXPECT_NEAR(window.at(channel), yellow[channel], 1.5);
    // At half the height, between black bars 4 wide, each pixel is the mean of four.
    constexpr std::size_t across = width / 2 + 8;
    for (std::size_t y = 0; y < height / 2; ++y) {
        for (std::size_t x = 0; x < across; ++x) {
            const auto from = [&](std::size_t offset) { return client.nv12[2 * y * width + 2 * (x - 4) + offset]; };
            const double mean =
                x < 4 || x >= across - 4 ? 16 : (from(0) + from(1) + from(width) + from(width + 1)) / 4.0;
            ASSERT_NEAR(halved.back()[y * across + x], mean, 0.51);
        }
    }
}

}  // namespace
}  // namespace fieldloom::host
