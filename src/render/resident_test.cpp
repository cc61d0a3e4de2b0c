#include "fieldloom/render/resident.hpp"

#include <gtest/gtest.h>

extern "C" {
#include <libswscale/swscale.h>
}

#include <algorithm>
#include <cmath>
#include <cstring>
#include <glm/common.hpp>
#include <glm/gtc/color_space.hpp>
#include <random>

#include "fieldloom/core/descriptor.hpp"
#include "spirv/read_colors_test.h"

namespace fieldloom::render {
namespace {

using evidence::Format;
using evidence::Resource;
using Bytes = std::vector<std::uint8_t>;

constexpr std::uint32_t width = 38;
constexpr std::uint32_t height = 22;
constexpr std::uint32_t stride = 160;

Bytes random_bytes(std::size_t count, unsigned seed) {
    std::mt19937 random(seed);
    Bytes bytes(count);
    for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random());
    return bytes;
}

/// As RGBA, with each pixel's own chroma.
Bytes converted_by_ffmpeg(const Bytes& source, AVPixelFormat format) {
    SwsContext* context = sws_getContext(width, height, format, width, height, AV_PIX_FMT_RGBA,
                                         SWS_POINT | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT, nullptr, nullptr, nullptr);
    const int* matrix = sws_getCoefficients(SWS_CS_ITU709);
    if (format == AV_PIX_FMT_NV12) sws_setColorspaceDetails(context, matrix, 0, matrix, 1, 0, 1 << 16, 1 << 16);
    Bytes rgba(4 * width * height + 64);
    const std::array<const std::uint8_t*, 4> planes{source.data(), source.data() + stride * height};
    const std::array<int, 4> strides{stride, stride};
    const std::array<std::uint8_t*, 4> target{rgba.data()};
    const std::array<int, 4> target_strides{4 * width};
    sws_scale(context, planes.data(), strides.data(), 0, height, target.data(), target_strides.data());
    sws_freeContext(context);
    rgba.resize(4 * width * height);
    return rgba;
}

int greatest_difference(const Bytes& ours, const Bytes& theirs) {
    EXPECT_EQ(ours.size(), theirs.size());
    int greatest = 0;
    for (std::size_t at = 0; at < ours.size(); ++at) greatest = std::max(greatest, std::abs(ours[at] - theirs.at(at)));
    return greatest;
}

/// Under the validation layer, which must stay silent.
class Residence : public testing::Test {
protected:
    void TearDown() override { EXPECT_EQ(messages, ""); }

    void declare(const Resource& resource) {
        ASSERT_TRUE(is_well_formed(resource));
        frame.resources = {resource};
        residents.begin_frame(frame);
    }

    template <class Item>
    std::vector<Item> read(const gpu::Buffer& source, std::size_t count) {
        const gpu::Buffer host = device.create_buffer({.bytes = count * sizeof(Item), .host_readable = true});
        device.barrier();
        device.copy(source, host);
        device.run();
        std::vector<Item> items(count);
        std::memcpy(items.data(), gpu::Device::contents(host).data(), count * sizeof(Item));
        return items;
    }

    Bytes srgb_colors(const Resource& resource) {
        declare(resource);
        const evidence::Extent size = resource.picture_size();
        const std::size_t count = std::size_t{size.width} * size.height;
        const gpu::Buffer texels = device.create_buffer({count * sizeof(glm::vec4)});
        const gpu::Image& colors = residents.colors(resource.key);
        device.barrier();
        device.dispatch(read_colors, {size.width, size.height}, {colors, texels}, size);
        Bytes bytes;
        for (const glm::vec4 color : read<glm::vec4>(texels, count)) {
            const glm::vec4 signal = glm::convertLinearToSRGB(color);
            for (int channel = 0; channel < 4; ++channel) bytes.push_back(std::lround(255 * signal[channel]));
        }
        return bytes;
    }

    /// The ring's slots as digits, with a dot for no sample.
    std::string ring_after(std::uint64_t version, const std::vector<float>& newest) {
        declare({.key = "ring",
                 .kind = evidence::ResourceKind::rolling_texture,
                 .extent = {1, 1, 5},
                 .version = version,
                 .payload = std::as_bytes(std::span(newest))});
        std::string slots;
        for (const float value : read<float>(residents.update(frame.resources[0]).texels, 5)) {
            slots += std::isnan(value) ? "." : std::to_string(std::lround(value));
        }
        return slots;
    }

    static Resource picture(Format format, const Bytes& bytes) {
        Resource resource{.key = "picture", .format = format, .extent = {width, height}, .stride = stride};
        resource.payload = std::as_bytes(std::span(bytes)).first(resource.slice_bytes());
        return resource;
    }

    std::string messages;
    gpu::Device device{{.on_validation_message = [this](std::string_view message) { messages += message; }}};
    gpu::Kernel read_colors =
        device.create_kernel({read_colors_test_spirv, {gpu::Slot::sampled_image, gpu::Slot::storage_buffer}});
    Residents residents{device};
    evidence::Frame frame;
};

TEST_F(Residence, PixelFormatsMatchFfmpegWithinTwoLevels) {
    const Bytes source = random_bytes(2 * stride * height, 1);
    for (const auto& [ours, theirs] : {std::pair{Format::gray8, AV_PIX_FMT_GRAY8},
                                       {Format::rgba8, AV_PIX_FMT_RGBA},
                                       {Format::bgra8, AV_PIX_FMT_BGRA}}) {
        EXPECT_LE(greatest_difference(srgb_colors(picture(ours, source)), converted_by_ffmpeg(source, theirs)), 2)
            << theirs;
    }
    // FFmpeg's arithmetic wraps round for codes that are far outside the limited range's colours.
    Bytes video = source;
    for (std::size_t at = 0; at < video.size(); ++at)
        video[at] = at < stride * height ? 16 + video[at] % 220 : 32 + video[at] % 192;
    EXPECT_LE(
        greatest_difference(srgb_colors(picture(Format::nv12, video)), converted_by_ffmpeg(video, AV_PIX_FMT_NV12)), 2);
}

// FFmpeg has no name for these two, but takes the same bytes apart as grey and alpha.
TEST_F(Residence, PairsOfBytesMatchFfmpegWithinTwoLevels) {
    const Bytes source = random_bytes(2 * stride * height, 2);
    const Bytes split = converted_by_ffmpeg(source, AV_PIX_FMT_YA8);
    Bytes red_and_green;
    Bytes side_by_side;
    for (std::size_t row = 0; row < height; ++row) {
        for (std::size_t column = 0; column < 2 * width; ++column) {
            const std::uint8_t* pair = &split[4 * (row * width + column % width)];
            const std::uint8_t eye = pair[column < width ? 0 : 3];
            side_by_side.insert(side_by_side.end(), {eye, eye, eye, 255});
            if (column < width) red_and_green.insert(red_and_green.end(), {pair[0], pair[3], 0, 255});
        }
    }
    EXPECT_LE(greatest_difference(srgb_colors(picture(Format::rg8, source)), red_and_green), 2);
    EXPECT_LE(greatest_difference(srgb_colors(picture(Format::stereo_ir8, source)), side_by_side), 2);
}

TEST_F(Residence, FloatsThatAreNoSampleBecomeClear) {
    const std::vector<float> values{1, NAN, -INFINITY, 1e30F};
    EXPECT_EQ(srgb_colors({.key = "floats", .extent = {4}, .payload = std::as_bytes(std::span(values))}),
              (Bytes{255, 255, 255, 255, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 255, 255}));
}

TEST_F(Residence, ARingHoldsOnlyWhatItWasGivenAndUploadsOnlyWhatIsNew) {
    EXPECT_EQ(ring_after(1, {1, 2}), "12...");
    EXPECT_EQ(ring_after(2, {1, 2, 3}), "123..");
    EXPECT_EQ(ring_after(2, {9}), "123..");
    EXPECT_EQ(device.uploaded_bytes(), 3 * sizeof(float));
    EXPECT_EQ(ring_after(6, {6, 7}), "673..");
    EXPECT_EQ(ring_after(8, {9}), "67.9.");
    EXPECT_EQ(ring_after(0, {4, 5}), "5...4");
    EXPECT_EQ(ring_after(99, {1, 2, 3, 4, 5}), "12345");
}

TEST_F(Residence, ATriangleWithAVertexThatDoesNotExistCollapses) {
    const std::vector<evidence::Vertex> vertices(3);
    const std::vector<std::uint32_t> indices{2, 1, 0, 1, 2, 3};
    declare({.key = "mesh",
             .kind = evidence::ResourceKind::mesh,
             .format = Format::vertex,
             .extent = {3},
             .payload = std::as_bytes(std::span(vertices)),
             .indices = indices});
    EXPECT_EQ(read<std::uint32_t>(residents.update(frame.resources[0]).indices, 6),
              (std::vector{2U, 1U, 0U, 0U, 0U, 0U}));
}

/// Memory of another instance of Vulkan.
class SharedResidence : public Residence {
protected:
    Resource shared(gpu::Binding owned, evidence::NativeHandle::Kind kind, Format format) {
        const gpu::SharedMemory memory = owner.export_memory(owned);
        descriptor = core::Descriptor(memory.descriptor);
        return {.key = "theirs",
                .residency = evidence::Residency::shared_gpu,
                .format = format,
                .extent = {width, height},
                .handle = {kind, memory.descriptor, memory.bytes}};
    }

    gpu::Device owner;
    core::Descriptor descriptor;
};

TEST_F(SharedResidence, AnImageShowsItsOwnersChangesWithNoUploadAndNoNewVersion) {
    const gpu::Image image = owner.create_image({width, height, gpu::Format::bgra8_srgb, 0, gpu::Sharing{}});
    const gpu::Buffer staging = owner.create_buffer({4 * width * height});
    const Resource resource = shared(image, evidence::NativeHandle::Kind::image_fd, Format::bgra8);
    for (const unsigned seed : {3, 4}) {
        const Bytes pixels = random_bytes(4 * width * height, seed);
        owner.upload(staging, 0, std::as_bytes(std::span(pixels)));
        owner.barrier();
        owner.copy(staging, image);
        owner.run();
        Bytes as_rgba = pixels;
        for (std::size_t at = 0; at < as_rgba.size(); at += 4) std::swap(as_rgba[at], as_rgba[at + 2]);
        EXPECT_LE(greatest_difference(srgb_colors(resource), as_rgba), 2);
    }
    EXPECT_EQ(device.uploaded_bytes(), 0);
}

TEST_F(SharedResidence, ABufferWithPaddedRowsReadsAsAnOwnedOneDoes) {
    const Bytes video = random_bytes(stride * height * 3 / 2, 5);
    const gpu::Buffer buffer = owner.create_buffer({.bytes = video.size(), .sharing = gpu::Sharing{}});
    owner.upload(buffer, 0, std::as_bytes(std::span(video)));
    owner.run();
    Resource resource = shared(buffer, evidence::NativeHandle::Kind::buffer_fd, Format::nv12);
    resource.stride = stride;
    const Bytes colors = srgb_colors(resource);
    EXPECT_EQ(device.uploaded_bytes(), 0);
    EXPECT_EQ(colors, srgb_colors(picture(Format::nv12, video)));
}

}  // namespace
}  // namespace fieldloom::render
