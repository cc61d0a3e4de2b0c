#pragma once

#include <functional>
#include <memory>

#include "fieldloom/gpu/device.hpp"

namespace fieldloom::gpu {

/// Shows pictures in a window. The device needs the window system's instance extensions and `device_extension`.
class Swapchain {
public:
    static constexpr const char* device_extension = "VK_KHR_swapchain";

    /// `make_surface` is given the VkInstance and returns a VkSurfaceKHR, which the swapchain then owns.
    Swapchain(Device& device, const std::function<void*(void*)>& make_surface);
    ~Swapchain();

    /// Shows BGRA pixels that the device has finished writing, `stride` of them to a row. It follows the window's
    /// size by itself, and drops a picture that the window cannot take just now.
    void present(const Buffer& picture, Grid size, std::uint32_t stride);

private:
    class State;
    std::unique_ptr<State> state_;
};

}  // namespace fieldloom::gpu
