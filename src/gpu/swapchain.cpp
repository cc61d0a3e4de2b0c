// On Vulkan's C interface, which compiles in a tenth of the time of vulkan.hpp.
#include "fieldloom/gpu/swapchain.hpp"

#define VK_NO_PROTOTYPES
#include <fmt/core.h>
#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <utility>

#include "fieldloom/core/error.hpp"

namespace fieldloom::gpu {
namespace {

constexpr std::uint64_t longest_wait_ns = 100'000'000;  // A hidden window may never hand out an image.

void check(VkResult result) {
    if (result == VK_ERROR_DEVICE_LOST) throw core::Failure("the Vulkan device was lost");
    if (result < 0) throw core::Failure(fmt::format("cannot draw in the window: Vulkan error {}", int{result}));
}

template <class Item, class Function, class... Arguments>
std::vector<Item> list_of(Function function, Arguments... arguments) {
    std::uint32_t count = 0;
    check(function(arguments..., &count, nullptr));
    std::vector<Item> items(count);
    check(function(arguments..., &count, items.data()));
    return items;
}

}  // namespace

// The Vulkan function of that name. Only a few are called for each frame, so they are looked up as needed.
#define VK(name) reinterpret_cast<PFN_vk##name>(find_(instance_, "vk" #name))

class Swapchain::State {
public:
    State(const NativeHandles& handles, const std::function<void*(void*)>& make_surface)
        : find_(reinterpret_cast<PFN_vkGetInstanceProcAddr>(handles.get_instance_function)),
          instance_(static_cast<VkInstance>(handles.instance)),
          adapter_(static_cast<VkPhysicalDevice>(handles.adapter)),
          device_(static_cast<VkDevice>(handles.device)),
          queue_(static_cast<VkQueue>(handles.queue)),
          surface_(static_cast<VkSurfaceKHR>(make_surface(instance_))) {
        VkBool32 can_present = VK_FALSE;
        check(VK(GetPhysicalDeviceSurfaceSupportKHR)(adapter_, handles.queue_family, surface_, &can_present));
        const auto formats = list_of<VkSurfaceFormatKHR>(VK(GetPhysicalDeviceSurfaceFormatsKHR), adapter_, surface_);
        if (can_present == VK_FALSE || std::ranges::count(formats, format, &VkSurfaceFormatKHR::format) == 0) {
            throw core::Failure("the Vulkan device cannot draw on this display; --headless needs none");
        }
        const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                           .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                           .queueFamilyIndex = handles.queue_family};
        check(VK(CreateCommandPool)(device_, &pool, nullptr, &pool_));
        const VkCommandBufferAllocateInfo commands{
            .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool_, .commandBufferCount = 1};
        check(VK(AllocateCommandBuffers)(device_, &commands, &commands_));
        const VkFenceCreateInfo fence{.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
        check(VK(CreateFence)(device_, &fence, nullptr, &copied_));
        acquired_ = create_semaphore();
    }

    ~State() {
        VK(DeviceWaitIdle)(device_);
        for (VkSemaphore semaphore : filled_) VK(DestroySemaphore)(device_, semaphore, nullptr);
        VK(DestroySemaphore)(device_, acquired_, nullptr);
        VK(DestroySwapchainKHR)(device_, swapchain_, nullptr);
        VK(DestroyFence)(device_, copied_, nullptr);
        VK(DestroyCommandPool)(device_, pool_, nullptr);
        VK(DestroySurfaceKHR)(instance_, surface_, nullptr);
    }

    void present(VkBuffer picture, Grid size, std::uint32_t stride) {
        if ((stale_ || size.width != extent_.width || size.height != extent_.height) && !rebuild(size)) return;
        std::uint32_t index = 0;
        const VkResult got = VK(AcquireNextImageKHR)(device_, swapchain_, longest_wait_ns, acquired_, nullptr, &index);
        stale_ = got == VK_ERROR_OUT_OF_DATE_KHR;
        if (stale_ || got == VK_TIMEOUT || got == VK_NOT_READY) return;
        check(got);

        record_copy(picture, stride, images_[index]);
        const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_TRANSFER_BIT;
        const VkSubmitInfo submission{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                      .waitSemaphoreCount = 1,
                                      .pWaitSemaphores = &acquired_,
                                      .pWaitDstStageMask = &stage,
                                      .commandBufferCount = 1,
                                      .pCommandBuffers = &commands_,
                                      .signalSemaphoreCount = 1,
                                      .pSignalSemaphores = &filled_[index]};
        check(VK(QueueSubmit)(queue_, 1, &submission, copied_));
        const VkPresentInfoKHR presentation{.sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                                            .waitSemaphoreCount = 1,
                                            .pWaitSemaphores = &filled_[index],
                                            .swapchainCount = 1,
                                            .pSwapchains = &swapchain_,
                                            .pImageIndices = &index};
        const VkResult shown = VK(QueuePresentKHR)(queue_, &presentation);
        stale_ = shown == VK_ERROR_OUT_OF_DATE_KHR || shown == VK_SUBOPTIMAL_KHR;
        if (!stale_) check(shown);
        check(VK(WaitForFences)(device_, 1, &copied_, VK_TRUE, UINT64_MAX));
        check(VK(ResetFences)(device_, 1, &copied_));
    }

private:
    static constexpr VkFormat format = VK_FORMAT_B8G8R8A8_UNORM;

    VkSemaphore create_semaphore() {
        const VkSemaphoreCreateInfo setup{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
        VkSemaphore semaphore = nullptr;
        check(VK(CreateSemaphore)(device_, &setup, nullptr, &semaphore));
        return semaphore;
    }

    /// False while the window has another size than the picture.
    bool rebuild(Grid size) {
        VkSurfaceCapabilitiesKHR limits{};
        check(VK(GetPhysicalDeviceSurfaceCapabilitiesKHR)(adapter_, surface_, &limits));
        if (size.width < limits.minImageExtent.width || size.width > limits.maxImageExtent.width ||
            size.height < limits.minImageExtent.height || size.height > limits.maxImageExtent.height) {
            return false;
        }
        check(VK(DeviceWaitIdle)(device_));
        extent_ = {size.width, size.height};
        const VkSwapchainCreateInfoKHR setup{.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
                                             .surface = surface_,
                                             .minImageCount = limits.minImageCount,
                                             .imageFormat = format,
                                             .imageExtent = extent_,
                                             .imageArrayLayers = 1,
                                             .imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT,
                                             .preTransform = limits.currentTransform,
                                             .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
                                             .presentMode = VK_PRESENT_MODE_FIFO_KHR,
                                             .clipped = VK_TRUE,
                                             .oldSwapchain = swapchain_};
        VkSwapchainKHR fresh = nullptr;
        check(VK(CreateSwapchainKHR)(device_, &setup, nullptr, &fresh));
        VK(DestroySwapchainKHR)(device_, std::exchange(swapchain_, fresh), nullptr);
        images_ = list_of<VkImage>(VK(GetSwapchainImagesKHR), device_, swapchain_);
        while (filled_.size() < images_.size()) filled_.push_back(create_semaphore());
        stale_ = false;
        return true;
    }

    void record_copy(VkBuffer picture, std::uint32_t stride, VkImage image) {
        const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
        check(VK(BeginCommandBuffer)(commands_, &begin));
        const auto change = [&](VkImageLayout from, VkImageLayout to, VkAccessFlags before, VkAccessFlags after) {
            const VkImageMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                               .srcAccessMask = before,
                                               .dstAccessMask = after,
                                               .oldLayout = from,
                                               .newLayout = to,
                                               .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                               .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                               .image = image,
                                               .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
            const auto record = VK(CmdPipelineBarrier);
            record(commands_, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, nullptr, 0,
                   nullptr, 1, &barrier);
        };
        constexpr VkImageLayout writable = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
        change(VK_IMAGE_LAYOUT_UNDEFINED, writable, 0, VK_ACCESS_TRANSFER_WRITE_BIT);
        const VkBufferImageCopy region{.bufferRowLength = stride,
                                       .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                       .imageExtent = {extent_.width, extent_.height, 1}};
        VK(CmdCopyBufferToImage)(commands_, picture, image, writable, 1, &region);
        change(writable, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR, VK_ACCESS_TRANSFER_WRITE_BIT, 0);
        check(VK(EndCommandBuffer)(commands_));
    }

    PFN_vkGetInstanceProcAddr find_;
    VkInstance instance_;
    VkPhysicalDevice adapter_;
    VkDevice device_;
    VkQueue queue_;
    VkSurfaceKHR surface_;
    VkCommandPool pool_ = nullptr;
    VkCommandBuffer commands_ = nullptr;
    VkFence copied_ = nullptr;
    VkSemaphore acquired_ = nullptr;
    VkSwapchainKHR swapchain_ = nullptr;
    VkExtent2D extent_{};
    bool stale_ = true;
    std::vector<VkImage> images_;
    std::vector<VkSemaphore> filled_;  ///< One for each image, which is free again when that image is next acquired.
};

Swapchain::Swapchain(Device& device, const std::function<void*(void*)>& make_surface)
    : state_(std::make_unique<State>(device.native(), make_surface)) {}

Swapchain::~Swapchain() = default;

void Swapchain::present(const Buffer& picture, Grid size, std::uint32_t stride) {
    state_->present(static_cast<VkBuffer>(Device::native(picture)), size, stride);
}

}  // namespace fieldloom::gpu
