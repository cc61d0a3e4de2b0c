#include "fieldloom/gpu/identity.hpp"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

namespace fieldloom::gpu {

std::optional<Identity> sharing_identity(const Device& device) {
    const NativeHandles handles = device.native();
    const auto find = [&](const char* name) {
        return reinterpret_cast<PFN_vkGetInstanceProcAddr>(handles.get_instance_function)(
            static_cast<VkInstance>(handles.instance), name);
    };
    auto* adapter = static_cast<VkPhysicalDevice>(handles.adapter);

    const VkPhysicalDeviceExternalImageFormatInfo handle{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_IMAGE_FORMAT_INFO,
        .handleType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT};
    const VkPhysicalDeviceImageFormatInfo2 image{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_FORMAT_INFO_2,
                                                 .pNext = &handle,
                                                 .format = VK_FORMAT_R8G8B8A8_UNORM,
                                                 .type = VK_IMAGE_TYPE_2D,
                                                 .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    VkExternalImageFormatProperties external{.sType = VK_STRUCTURE_TYPE_EXTERNAL_IMAGE_FORMAT_PROPERTIES};
    VkImageFormatProperties2 support{.sType = VK_STRUCTURE_TYPE_IMAGE_FORMAT_PROPERTIES_2, .pNext = &external};
    const auto ask = reinterpret_cast<PFN_vkGetPhysicalDeviceImageFormatProperties2>(
        find("vkGetPhysicalDeviceImageFormatProperties2"));
    if (ask(adapter, &image, &support) != VK_SUCCESS ||
        (external.externalMemoryProperties.externalMemoryFeatures & VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT) == 0) {
        return std::nullopt;
    }

    VkPhysicalDeviceIDProperties ids{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    VkPhysicalDeviceProperties2 properties{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &ids};
    reinterpret_cast<PFN_vkGetPhysicalDeviceProperties2>(find("vkGetPhysicalDeviceProperties2"))(adapter, &properties);
    return Identity{std::to_array(ids.deviceUUID), std::to_array(ids.driverUUID)};
}

}  // namespace fieldloom::gpu
