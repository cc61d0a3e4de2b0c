#pragma once

// Private to this layer. vulkan.hpp is slow to compile, so only device.cpp includes it, through this file.
#define VK_NO_PROTOTYPES
#define VULKAN_HPP_NO_CONSTRUCTORS
#define VULKAN_HPP_NO_SETTERS
#define VULKAN_HPP_NO_SPACESHIP_OPERATOR
#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <vulkan/vulkan_raii.hpp>

#include "fieldloom/core/error.hpp"
#include "fieldloom/gpu/device.hpp"

namespace fieldloom::gpu {

constexpr auto shared_handle = vk::ExternalMemoryHandleTypeFlagBits::eOpaqueFd;

/// The way from the loader to a queue.
class Context {
public:
    explicit Context(DeviceSetup setup) : setup_(std::move(setup)) {
        create_instance();
        choose_adapter();
        create_device();
    }

    const std::string& name() const { return name_; }
    const vk::PhysicalDeviceLimits& limits() const { return limits_; }
    const vk::raii::Device& device() const { return device_; }
    const vk::raii::Queue& queue() const { return queue_; }
    std::uint32_t queue_family() const { return queue_family_; }
    bool is_software() const { return adapter_.getProperties().deviceType == vk::PhysicalDeviceType::eCpu; }
    bool has_doubles() const { return adapter_.getFeatures().shaderFloat64 == VK_TRUE; }

    NativeHandles native() const {
        return {reinterpret_cast<PFN_vkVoidFunction>(instance_.getDispatcher()->vkGetInstanceProcAddr),
                static_cast<VkInstance>(*instance_),
                static_cast<VkPhysicalDevice>(*adapter_),
                static_cast<VkDevice>(*device_),
                static_cast<VkQueue>(*queue_),
                queue_family_};
    }

    /// Takes a memory type with the `needed` properties, and with the `wanted` ones too if there is one.
    vk::raii::DeviceMemory allocate(const vk::MemoryRequirements& requirements, vk::MemoryPropertyFlags needed,
                                    vk::MemoryPropertyFlags wanted, const void* extension = nullptr) const {
        const vk::PhysicalDeviceMemoryProperties memory = adapter_.getMemoryProperties();
        for (const vk::MemoryPropertyFlags flags : {needed | wanted, needed}) {
            for (std::uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
                const bool allowed = (requirements.memoryTypeBits >> type & 1U) != 0;
                if (allowed && (memory.memoryTypes[type].propertyFlags & flags) == flags) {
                    return device_.allocateMemory(
                        {.pNext = extension, .allocationSize = requirements.size, .memoryTypeIndex = type});
                }
            }
        }
        throw core::Failure(fmt::format("{} has no suitable memory", name_));
    }

    /// For the one buffer or image that `owner` names.
    vk::raii::DeviceMemory allocate_shared(vk::MemoryRequirements requirements, vk::MemoryDedicatedAllocateInfo owner,
                                           const Sharing& sharing) const {
        const vk::ExportMemoryAllocateInfo exported{.pNext = &owner, .handleTypes = shared_handle};
        if (!sharing.imported) return allocate(requirements, {}, vk::MemoryPropertyFlagBits::eDeviceLocal, &exported);
        if (sharing.imported->bytes < requirements.size) {
            throw core::Failure(fmt::format("shared memory of {} bytes is too small for its extent, which needs {}",
                                            sharing.imported->bytes, requirements.size));
        }
        requirements.size = sharing.imported->bytes;
        // Vulkan takes the descriptor for its own.
        const vk::ImportMemoryFdInfoKHR imported{.pNext = &owner,
                                                 .handleType = shared_handle,
                                                 .fd = fcntl(sharing.imported->descriptor, F_DUPFD_CLOEXEC, 0)};
        return allocate(requirements, {}, vk::MemoryPropertyFlagBits::eDeviceLocal, &imported);
    }

    void require_sharing() const {
        if (!can_share_) throw core::Failure(fmt::format("{} cannot share memory with another process", name_));
    }

private:
    static bool has_extension(const vk::raii::PhysicalDevice& adapter, std::string_view name) {
        return std::ranges::any_of(
            adapter.enumerateDeviceExtensionProperties(),
            [&](const vk::ExtensionProperties& each) { return name == each.extensionName.data(); });
    }

    static VKAPI_ATTR VkBool32 VKAPI_CALL report(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                                                 VkDebugUtilsMessageTypeFlagsEXT /*types*/,
                                                 const VkDebugUtilsMessengerCallbackDataEXT* data, void* context) {
        static_cast<Context*>(context)->setup_.on_validation_message(data->pMessage);
        return VK_FALSE;
    }

    void create_instance() {
        const vk::ApplicationInfo application{.pEngineName = "Fieldloom", .apiVersion = VK_API_VERSION_1_3};
        std::vector<const char*> extensions = setup_.instance_extensions;
        if (!setup_.on_validation_message) {
            instance_ = loader_.createInstance({.pApplicationInfo = &application,
                                                .enabledExtensionCount = static_cast<std::uint32_t>(extensions.size()),
                                                .ppEnabledExtensionNames = extensions.data()});
            return;
        }
        const char* layer = "VK_LAYER_KHRONOS_validation";
        extensions.insert(extensions.end(),
                          {VK_EXT_DEBUG_UTILS_EXTENSION_NAME, VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME});
        const auto synchronisation = vk::ValidationFeatureEnableEXT::eSynchronizationValidation;
        const vk::ValidationFeaturesEXT features{.enabledValidationFeatureCount = 1,
                                                 .pEnabledValidationFeatures = &synchronisation};
        instance_ = loader_.createInstance({.pNext = &features,
                                            .pApplicationInfo = &application,
                                            .enabledLayerCount = 1,
                                            .ppEnabledLayerNames = &layer,
                                            .enabledExtensionCount = static_cast<std::uint32_t>(extensions.size()),
                                            .ppEnabledExtensionNames = extensions.data()});
        // The C structure, because vulkan.hpp's type for the callback differs between its versions.
        const VkDebugUtilsMessengerCreateInfoEXT messenger{
            .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
            .messageSeverity =
                VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
            .messageType =
                VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
            .pfnUserCallback = report,
            .pUserData = this};
        vk::DebugUtilsMessengerCreateInfoEXT wrapped;
        wrapped = messenger;
        messenger_ = instance_.createDebugUtilsMessengerEXT(wrapped);
    }

    static std::optional<std::uint32_t> usable_queue_family(const vk::raii::PhysicalDevice& adapter) {
        using Atomics = vk::PhysicalDeviceVulkan12Features;
        if (adapter.getProperties().apiVersion < VK_API_VERSION_1_3 ||
            !adapter.getFeatures2<vk::PhysicalDeviceFeatures2, Atomics>().get<Atomics>().shaderBufferInt64Atomics ||
            !has_extension(adapter, VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME)) {
            return std::nullopt;
        }
        const std::vector<vk::QueueFamilyProperties> families = adapter.getQueueFamilyProperties();
        for (std::uint32_t family = 0; family < families.size(); ++family) {
            const vk::QueueFamilyProperties& queues = families[family];
            if (queues.queueFlags & vk::QueueFlagBits::eCompute && queues.timestampValidBits > 0) return family;
        }
        return std::nullopt;
    }

    static int speed_rank(vk::PhysicalDeviceType type) {
        if (type == vk::PhysicalDeviceType::eDiscreteGpu) return 3;
        return type == vk::PhysicalDeviceType::eCpu ? 1 : 2;
    }

    void choose_adapter() {
        int best_rank = 0;
        for (vk::raii::PhysicalDevice& adapter : instance_.enumeratePhysicalDevices()) {
            const vk::PhysicalDeviceProperties properties = adapter.getProperties();
            const std::optional<std::uint32_t> family = usable_queue_family(adapter);
            if (!family || speed_rank(properties.deviceType) <= best_rank) continue;
            best_rank = speed_rank(properties.deviceType);
            name_ = properties.deviceName.data();
            limits_ = properties.limits;
            queue_family_ = *family;
            adapter_ = std::move(adapter);
        }
        if (best_rank == 0) throw core::Failure("no device offers Vulkan 1.3 with push descriptors and 64-bit atomics");
    }

    void create_device() {
        const float priority = 1;
        const vk::DeviceQueueCreateInfo queue{
            .queueFamilyIndex = queue_family_, .queueCount = 1, .pQueuePriorities = &priority};
        std::vector<const char*> extensions = setup_.device_extensions;
        extensions.push_back(VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME);
        can_share_ = has_extension(adapter_, VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME);
        if (can_share_) extensions.push_back(VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME);
        vk::PhysicalDeviceVulkan13Features newest{.synchronization2 = VK_TRUE, .maintenance4 = VK_TRUE};
        vk::PhysicalDeviceVulkan12Features atomics{.pNext = &newest, .shaderBufferInt64Atomics = VK_TRUE};
        const vk::PhysicalDeviceFeatures2 features{
            .pNext = &atomics, .features = {.shaderFloat64 = has_doubles(), .shaderInt64 = VK_TRUE}};
        device_ = adapter_.createDevice({.pNext = &features,
                                         .queueCreateInfoCount = 1,
                                         .pQueueCreateInfos = &queue,
                                         .enabledExtensionCount = static_cast<std::uint32_t>(extensions.size()),
                                         .ppEnabledExtensionNames = extensions.data()});
        queue_ = device_.getQueue(queue_family_, 0);
    }

    DeviceSetup setup_;
    vk::raii::Context loader_;
    vk::raii::Instance instance_{nullptr};
    vk::raii::DebugUtilsMessengerEXT messenger_{nullptr};
    vk::raii::PhysicalDevice adapter_{nullptr};
    vk::raii::Device device_{nullptr};
    vk::raii::Queue queue_{nullptr};
    std::uint32_t queue_family_ = 0;
    bool can_share_ = false;
    std::string name_;
    vk::PhysicalDeviceLimits limits_;
};

}  // namespace fieldloom::gpu
