#include "fieldloom/gpu/device.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <random>

#include "fieldloom/core/error.hpp"

namespace fieldloom::gpu {
namespace {

class Validated : public testing::Test {
protected:
    std::string messages;
    Device device{{.on_validation_message = [this](std::string_view message) { messages += message; }}};
};

TEST_F(Validated, UploadsOfAnyLengthComeBackUnchanged) {
    std::vector<std::uint8_t> bytes(200001);
    std::ranges::generate(bytes, std::mt19937(3));
    const Buffer stored = device.create_buffer({.bytes = 200008});
    const Buffer returned = device.create_buffer({.bytes = 200008, .host_readable = true});
    device.upload(stored, 4, std::as_bytes(std::span(bytes)));
    device.barrier();
    device.copy(stored, returned);
    device.run();
    EXPECT_TRUE(std::ranges::equal(Device::contents(returned).subspan(4, bytes.size()), bytes));
    EXPECT_EQ(messages, "");
}

// Without this, silence in the other tests could mean that the layer is off.
TEST_F(Validated, AMissingBarrierIsReported) {
    const Buffer first = device.create_buffer({.bytes = 64});
    device.fill(first, 1);
    device.copy(first, device.create_buffer({.bytes = 64}));
    device.run();
    EXPECT_NE(messages.find("READ_AFTER_WRITE"), std::string::npos) << messages;
}

TEST_F(Validated, WhatIsTooLargeForTheDeviceIsRefused) {
    EXPECT_THROW(device.create_image({1U << 20U, 4}), core::Failure);
    EXPECT_THROW(device.create_buffer({.bytes = std::size_t{1} << 40U}), core::Failure);
    EXPECT_EQ(messages, "");
}

TEST(DeviceDeathTest, SaysWhatToInstallWhenThereIsNoDriver) {
    const auto open_without_driver = [] {
        setenv("VK_DRIVER_FILES", "no-such-driver.json", 1);
        try {
            const Device device;
        } catch (const core::Failure& failure) {
            std::fputs(failure.what(), stderr);
            std::_Exit(1);
        }
    };
    EXPECT_EXIT(open_without_driver(), testing::ExitedWithCode(1), "Install .*mesa-vulkan-drivers");
}

}  // namespace
}  // namespace fieldloom::gpu
