#pragma once

// What the handles name, and how each is made. Private to device.cpp, as context.hpp is.
#include <mutex>

#include "fieldloom/gpu/context.hpp"

namespace fieldloom::gpu {

struct Allocation {
    vk::raii::DeviceMemory memory{nullptr};
    std::uint64_t shared_bytes = 0;  ///< 0 unless it is shared.
    bool is_lent = false;            ///< To the external queue family.
};

struct BufferObject : Allocation {
    BufferSetup setup;
    vk::raii::Buffer buffer{nullptr};
    vk::raii::BufferView view{nullptr};
    const std::uint8_t* mapped = nullptr;
};

struct ImageObject : Allocation {
    ImageSetup setup;
    vk::raii::Image image{nullptr};
    vk::raii::ImageView view{nullptr};

    vk::Extent3D extent() const { return {setup.width, setup.height, 1}; }
    vk::ImageSubresourceRange whole() const {
        return {
            .aspectMask = vk::ImageAspectFlagBits::eColor, .levelCount = 1, .layerCount = std::max(setup.layers, 1U)};
    }
};

struct KernelObject {
    KernelSetup setup;
    vk::raii::DescriptorSetLayout set_layout{nullptr};
    vk::raii::PipelineLayout layout{nullptr};
    vk::raii::Pipeline pipeline{nullptr};  ///< Null until it is compiled.
    std::mutex mutex;
    std::vector<BindingSetup> last_bound;  ///< Under the mutex.
};

constexpr std::uint32_t most_constant_bytes = 128;

struct FormatTraits {
    vk::Format format;
    std::size_t texel_bytes;
};

inline FormatTraits traits_of(Format format) {
    constexpr std::array<FormatTraits, 10> traits{{{vk::Format::eR8Unorm, 1},
                                                   {vk::Format::eR32Sfloat, 4},
                                                   {vk::Format::eR32Uint, 4},
                                                   {vk::Format::eR32G32Uint, 8},
                                                   {vk::Format::eR16G16B16A16Sfloat, 8},
                                                   {vk::Format::eR32G32B32A32Sfloat, 16},
                                                   {vk::Format::eR32G32B32A32Uint, 16},
                                                   {vk::Format::eR8G8B8A8Unorm, 4},
                                                   {vk::Format::eR8G8B8A8Srgb, 4},
                                                   {vk::Format::eB8G8R8A8Srgb, 4}}};
    return traits.at(static_cast<std::size_t>(format));
}

inline vk::DescriptorType type_of(Slot slot) {
    using Type = vk::DescriptorType;
    constexpr std::array types{Type::eUniformBuffer, Type::eStorageBuffer, Type::eUniformTexelBuffer,
                               Type::eStorageImage, Type::eCombinedImageSampler};
    return types.at(static_cast<std::size_t>(slot));
}

inline void share(Allocation& object, const Context& context, const vk::MemoryRequirements& requirements,
                  const vk::MemoryDedicatedAllocateInfo& owner, const Sharing& sharing) {
    object.memory = context.allocate_shared(requirements, owner, sharing);
    object.shared_bytes = requirements.size;
    object.is_lent = sharing.imported.has_value();
}

inline Buffer make_buffer(const Context& context, const BufferSetup& setup) {
    using Usage = vk::BufferUsageFlagBits;
    using Memory = vk::MemoryPropertyFlagBits;
    const vk::ExternalMemoryBufferCreateInfo external{.handleTypes = shared_handle};
    auto object = std::make_shared<BufferObject>();
    object->setup = setup;
    object->buffer = context.device().createBuffer({.pNext = setup.sharing ? &external : nullptr,
                                                    .size = setup.bytes,
                                                    .usage = Usage::eUniformBuffer | Usage::eStorageBuffer |
                                                             Usage::eUniformTexelBuffer | Usage::eTransferSrc |
                                                             Usage::eTransferDst | Usage::eIndirectBuffer});
    const vk::MemoryRequirements requirements = object->buffer.getMemoryRequirements();
    if (setup.sharing) {
        share(*object, context, requirements, {.buffer = *object->buffer}, *setup.sharing);
    } else if (setup.host_readable) {
        object->memory =
            context.allocate(requirements, Memory::eHostVisible | Memory::eHostCoherent, Memory::eHostCached);
        object->mapped = static_cast<const std::uint8_t*>(object->memory.mapMemory(0, VK_WHOLE_SIZE));
    } else {
        object->memory = context.allocate(requirements, {}, Memory::eDeviceLocal);
    }
    object->buffer.bindMemory(*object->memory, 0);
    object->view = context.device().createBufferView(
        {.buffer = *object->buffer, .format = traits_of(setup.texels).format, .range = VK_WHOLE_SIZE});
    return object;
}

/// Its layout is still undefined, unless it was imported.
inline Image make_image(const Context& context, const ImageSetup& setup) {
    using Usage = vk::ImageUsageFlagBits;
    const vk::ExternalMemoryImageCreateInfo external{.handleTypes = shared_handle};
    auto object = std::make_shared<ImageObject>();
    object->setup = setup;
    const vk::Format format = traits_of(setup.format).format;
    object->image = context.device().createImage(
        {.pNext = setup.sharing ? &external : nullptr,
         .imageType = vk::ImageType::e2D,
         .format = format,
         .extent = object->extent(),
         .mipLevels = 1,
         .arrayLayers = object->whole().layerCount,
         .usage = Usage::eSampled | (setup.sharing ? Usage::eTransferDst : Usage::eStorage)});
    const vk::MemoryRequirements requirements = object->image.getMemoryRequirements();
    if (setup.sharing) {
        share(*object, context, requirements, {.image = *object->image}, *setup.sharing);
    } else {
        object->memory = context.allocate(requirements, {}, vk::MemoryPropertyFlagBits::eDeviceLocal);
    }
    object->image.bindMemory(*object->memory, 0);
    object->view = context.device().createImageView(
        {.image = *object->image,
         .viewType = setup.layers == 0 ? vk::ImageViewType::e2D : vk::ImageViewType::e2DArray,
         .format = format,
         .subresourceRange = object->whole()});
    return object;
}

inline void make_pipeline(const Context& context, KernelObject& kernel) {
    const vk::raii::Device& device = context.device();
    const KernelSetup& setup = kernel.setup;
    std::vector<vk::DescriptorSetLayoutBinding> slots;
    for (const Slot slot : setup.slots) {
        slots.push_back({.binding = static_cast<std::uint32_t>(slots.size()),
                         .descriptorType = type_of(slot),
                         .descriptorCount = 1,
                         .stageFlags = vk::ShaderStageFlagBits::eCompute});
    }
    kernel.set_layout =
        device.createDescriptorSetLayout({.flags = vk::DescriptorSetLayoutCreateFlagBits::ePushDescriptorKHR,
                                          .bindingCount = static_cast<std::uint32_t>(slots.size()),
                                          .pBindings = slots.data()});
    const vk::PushConstantRange constants{.stageFlags = vk::ShaderStageFlagBits::eCompute, .size = most_constant_bytes};
    kernel.layout = device.createPipelineLayout({.setLayoutCount = 1,
                                                 .pSetLayouts = &*kernel.set_layout,
                                                 .pushConstantRangeCount = 1,
                                                 .pPushConstantRanges = &constants});
    const vk::raii::ShaderModule shader =
        device.createShaderModule({.codeSize = setup.spirv.size_bytes(), .pCode = setup.spirv.data()});
    std::vector<vk::SpecializationMapEntry> entries(setup.constants.size());
    for (std::uint32_t id = 0; id < entries.size(); ++id) entries[id] = vk::SpecializationMapEntry{id, 4 * id, 4};
    const vk::SpecializationInfo specialisation{.mapEntryCount = static_cast<std::uint32_t>(entries.size()),
                                                .pMapEntries = entries.data(),
                                                .dataSize = 4 * entries.size(),
                                                .pData = setup.constants.data()};
    kernel.pipeline = device.createComputePipeline(nullptr, {.stage = {.stage = vk::ShaderStageFlagBits::eCompute,
                                                                       .module = *shader,
                                                                       .pName = "main",
                                                                       .pSpecializationInfo = &specialisation},
                                                             .layout = *kernel.layout});
}

}  // namespace fieldloom::gpu
