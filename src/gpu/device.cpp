#include "fieldloom/gpu/device.hpp"

#include "fieldloom/gpu/context.hpp"

namespace fieldloom::gpu {

struct Allocation {
    vk::raii::DeviceMemory memory{nullptr};
    std::uint64_t shared_bytes = 0;  ///< 0 unless it is shared.
    bool is_lent = false;            ///< To the external queue family.
};

struct BufferObject : Allocation {
    vk::raii::Buffer buffer{nullptr};
    vk::raii::BufferView view{nullptr};
    std::size_t bytes = 0;
    const std::uint8_t* mapped = nullptr;
};

struct ImageObject : Allocation {
    vk::raii::Image image{nullptr};
    vk::raii::ImageView view{nullptr};
    vk::Extent3D extent;
    std::uint32_t layers = 1;
};

struct KernelObject {
    vk::raii::DescriptorSetLayout set_layout{nullptr};
    vk::raii::PipelineLayout layout{nullptr};
    vk::raii::Pipeline pipeline{nullptr};
    std::vector<vk::DescriptorSetLayoutBinding> slots;
    Grid group;
};

namespace {

constexpr std::uint32_t most_constant_bytes = 128;
constexpr std::size_t most_slots = 16;
constexpr std::size_t most_inline_bytes = 65536;  // The limit of vkCmdUpdateBuffer.
constexpr std::uint32_t marks_a_pool = 64;

constexpr auto work_stages = vk::PipelineStageFlagBits2::eComputeShader | vk::PipelineStageFlagBits2::eAllTransfer |
                             vk::PipelineStageFlagBits2::eDrawIndirect;
constexpr auto work_writes = vk::AccessFlagBits2::eShaderWrite | vk::AccessFlagBits2::eTransferWrite;
constexpr auto work_access = work_writes | vk::AccessFlagBits2::eShaderRead | vk::AccessFlagBits2::eUniformRead |
                             vk::AccessFlagBits2::eTransferRead | vk::AccessFlagBits2::eIndirectCommandRead;

struct FormatTraits {
    vk::Format format;
    std::size_t texel_bytes;
};

FormatTraits traits_of(Format format) {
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

vk::DescriptorType type_of(Slot slot) {
    using Type = vk::DescriptorType;
    constexpr std::array types{Type::eUniformBuffer, Type::eStorageBuffer, Type::eUniformTexelBuffer,
                               Type::eStorageImage, Type::eCombinedImageSampler};
    return types.at(static_cast<std::size_t>(slot));
}

vk::ImageSubresourceRange all_of(const ImageObject& image) {
    return {.aspectMask = vk::ImageAspectFlagBits::eColor, .levelCount = 1, .layerCount = image.layers};
}

void share(Allocation& object, const Context& context, const vk::MemoryRequirements& requirements,
           const vk::MemoryDedicatedAllocateInfo& owner, const Sharing& sharing) {
    object.memory = context.allocate_shared(requirements, owner, sharing);
    object.shared_bytes = requirements.size;
    object.is_lent = sharing.imported.has_value();
}

/// Gives Vulkan's errors, such as exhausted memory, a message for the user.
template <class Work>
auto attempt(const Context& context, std::string_view action, const Work& work) {
    try {
        return work();
    } catch (const vk::SystemError& error) {
        throw core::Failure(fmt::format("{} could not {}: {}", context.name(), action, error.what()));
    }
}

}  // namespace

struct Device::State {
    explicit State(DeviceSetup setup) : context(std::move(setup)) {
        const vk::raii::Device& device = context.device();
        pool = device.createCommandPool({.queueFamilyIndex = context.queue_family()});
        commands = std::move(device.allocateCommandBuffers({.commandPool = *pool, .commandBufferCount = 1}).front());
        done = device.createFence({});
        sampler = device.createSampler({.magFilter = vk::Filter::eLinear,
                                        .minFilter = vk::Filter::eLinear,
                                        .addressModeU = vk::SamplerAddressMode::eClampToEdge,
                                        .addressModeV = vk::SamplerAddressMode::eClampToEdge});
        begin();
    }

    void begin() { commands.begin({.flags = vk::CommandBufferUsageFlagBits::eOneTimeSubmit}); }

    void barrier(vk::PipelineStageFlags2 stages, vk::AccessFlags2 access) {
        const vk::MemoryBarrier2 memory{
            .srcStageMask = work_stages, .srcAccessMask = work_writes, .dstStageMask = stages, .dstAccessMask = access};
        commands.pipelineBarrier2({.memoryBarrierCount = 1, .pMemoryBarriers = &memory});
    }

    /// Takes what is shared back from the external queue family, or lends it again.
    template <class Barrier>
    Barrier hand_over(Allocation& shared) const {
        const bool is_taken = std::exchange(shared.is_lent, !shared.is_lent);
        return {.srcStageMask = work_stages,
                .srcAccessMask = work_writes,
                .dstStageMask = work_stages,
                .dstAccessMask = work_access,
                .srcQueueFamilyIndex = is_taken ? VK_QUEUE_FAMILY_EXTERNAL : context.queue_family(),
                .dstQueueFamilyIndex = is_taken ? context.queue_family() : VK_QUEUE_FAMILY_EXTERNAL};
    }

    void hand_over(BufferObject& shared) {
        auto barrier = hand_over<vk::BufferMemoryBarrier2>(shared);
        barrier.buffer = *shared.buffer;
        barrier.size = VK_WHOLE_SIZE;
        commands.pipelineBarrier2({.bufferMemoryBarrierCount = 1, .pBufferMemoryBarriers = &barrier});
    }

    void hand_over(ImageObject& shared) {
        auto barrier = hand_over<vk::ImageMemoryBarrier2>(shared);
        barrier.oldLayout = vk::ImageLayout::eShaderReadOnlyOptimal;
        barrier.newLayout = vk::ImageLayout::eGeneral;
        if (shared.is_lent) std::swap(barrier.oldLayout, barrier.newLayout);
        barrier.image = *shared.image;
        barrier.subresourceRange = all_of(shared);
        commands.pipelineBarrier2({.imageMemoryBarrierCount = 1, .pImageMemoryBarriers = &barrier});
    }

    template <class Object>
    void hold(const std::shared_ptr<Object>& object, std::vector<Object*>& taken) {
        in_use.push_back(object);
        if (object->is_lent) hand_over(*object);
        if (object->shared_bytes > 0 && std::ranges::count(taken, object.get()) == 0) taken.push_back(object.get());
    }

    vk::Buffer use(const Buffer& buffer) {
        hold(buffer, taken_buffers);
        return *buffer->buffer;
    }

    vk::Image use(const Image& image) {
        hold(image, taken_images);
        return *image->image;
    }

    void lend_back() {
        for (BufferObject* buffer : taken_buffers) hand_over(*buffer);
        for (ImageObject* image : taken_images) hand_over(*image);
        taken_buffers.clear();
        taken_images.clear();
    }

    void collect_marks() {
        ticks.resize(marks);
        for (std::uint32_t first = 0; first < marks; first += marks_a_pool) {
            const std::uint32_t count = std::min(marks - first, marks_a_pool);
            // The C call, since vulkan.hpp's allocates.
            context.device().getDispatcher()->vkGetQueryPoolResults(
                *context.device(), *mark_pools[first / marks_a_pool], 0, count, count * sizeof(std::uint64_t),
                &ticks[first], sizeof(std::uint64_t), VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
        }
        marks = 0;
    }

    Context context;
    std::vector<vk::raii::QueryPool> mark_pools;
    std::uint32_t marks = 0;
    std::vector<std::uint64_t> ticks;
    std::vector<std::shared_ptr<void>> in_use;
    std::vector<BufferObject*> taken_buffers;
    std::vector<ImageObject*> taken_images;
    vk::raii::Sampler sampler{nullptr};
    vk::raii::Fence done{nullptr};
    vk::raii::CommandPool pool{nullptr};
    vk::raii::CommandBuffer commands{nullptr};
    std::uint64_t uploaded_bytes = 0;
};

Device::Device(DeviceSetup setup) {
    try {
        state_ = std::make_unique<State>(std::move(setup));
    } catch (const vk::LayerNotPresentError&) {
        throw core::Failure("Vulkan's validation layer is missing. Install the package vulkan-validationlayers.");
    } catch (const std::runtime_error& error) {
        throw core::Failure(
            fmt::format("there is no usable Vulkan driver ({}). Install the packages libvulkan1 and "
                        "mesa-vulkan-drivers, which need no GPU, or your GPU maker's driver.",
                        error.what()));
    }
}

Device::~Device() = default;

const std::string& Device::name() const {
    return state_->context.name();
}

Limits Device::limits() const {
    const vk::PhysicalDeviceLimits& limits = state_->context.limits();
    return {limits.maxStorageBufferRange, limits.maxTexelBufferElements, limits.maxImageDimension2D,
            state_->context.has_doubles()};
}

NativeHandles Device::native() const {
    return state_->context.native();
}

void* Device::native(const Buffer& buffer) {
    return static_cast<VkBuffer>(*buffer->buffer);
}

std::uint64_t Device::uploaded_bytes() const {
    return state_->uploaded_bytes;
}

Buffer Device::create_buffer(const BufferSetup& setup) {
    using Usage = vk::BufferUsageFlagBits;
    using Memory = vk::MemoryPropertyFlagBits;
    const Context& context = state_->context;
    const FormatTraits texels = traits_of(setup.texels);
    if (setup.bytes > context.limits().maxStorageBufferRange ||
        setup.bytes / texels.texel_bytes > context.limits().maxTexelBufferElements) {
        throw core::Failure(fmt::format("a buffer of {} MB is too large for {}", setup.bytes / 1000000, name()));
    }
    if (setup.sharing) context.require_sharing();
    return attempt(context, setup.sharing ? "share a buffer" : "make a buffer", [&] {
        const vk::ExternalMemoryBufferCreateInfo external{.handleTypes = shared_handle};
        auto object = std::make_shared<BufferObject>();
        object->bytes = setup.bytes;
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
            {.buffer = *object->buffer, .format = texels.format, .range = VK_WHOLE_SIZE});
        return object;
    });
}

Image Device::create_image(const ImageSetup& setup) {
    const Context& context = state_->context;
    const vk::Format format = traits_of(setup.format).format;
    const std::uint32_t layers = std::max(setup.layers, 1U);
    if (std::max(setup.width, setup.height) > context.limits().maxImageDimension2D ||
        layers > context.limits().maxImageArrayLayers) {
        throw core::Failure(
            fmt::format("an image of {}x{}x{} is too large for {}", setup.width, setup.height, layers, name()));
    }
    if (setup.sharing) context.require_sharing();
    return attempt(context, setup.sharing ? "share an image" : "make an image", [&] {
        using Usage = vk::ImageUsageFlagBits;
        const vk::ExternalMemoryImageCreateInfo external{.handleTypes = shared_handle};
        auto object = std::make_shared<ImageObject>();
        object->extent = vk::Extent3D{setup.width, setup.height, 1};
        object->layers = layers;
        object->image = context.device().createImage(
            {.pNext = setup.sharing ? &external : nullptr,
             .imageType = vk::ImageType::e2D,
             .format = format,
             .extent = object->extent,
             .mipLevels = 1,
             .arrayLayers = layers,
             .usage = Usage::eSampled | (setup.sharing ? Usage::eTransferDst : Usage::eStorage)});
        const vk::MemoryRequirements requirements = object->image.getMemoryRequirements();
        if (setup.sharing) {
            share(*object, context, requirements, {.image = *object->image}, *setup.sharing);
        } else {
            object->memory = context.allocate(requirements, {}, vk::MemoryPropertyFlagBits::eDeviceLocal);
        }
        object->image.bindMemory(*object->memory, 0);
        const vk::ImageSubresourceRange whole = all_of(*object);
        object->view = context.device().createImageView(
            {.image = *object->image,
             .viewType = setup.layers == 0 ? vk::ImageViewType::e2D : vk::ImageViewType::e2DArray,
             .format = format,
             .subresourceRange = whole});

        // Images stay in the general layout while they are ours.
        if (object->is_lent) return object;
        const vk::ImageMemoryBarrier2 transition{.dstStageMask = work_stages,
                                                 .dstAccessMask = work_access,
                                                 .newLayout = vk::ImageLayout::eGeneral,
                                                 .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                                 .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                                 .image = *object->image,
                                                 .subresourceRange = whole};
        state_->commands.pipelineBarrier2({.imageMemoryBarrierCount = 1, .pImageMemoryBarriers = &transition});
        state_->use(object);
        return object;
    });
}

SharedMemory Device::export_memory(Binding shared) {
    const Allocation& object =
        shared.buffer != nullptr ? static_cast<const Allocation&>(**shared.buffer) : **shared.image;
    return attempt(state_->context, "export memory", [&] {
        return SharedMemory{
            state_->context.device().getMemoryFdKHR({.memory = *object.memory, .handleType = shared_handle}),
            object.shared_bytes};
    });
}

Kernel Device::create_kernel(const KernelSetup& setup) {
    const vk::raii::Device& device = state_->context.device();
    return attempt(state_->context, "compile a shader", [&] {
        auto object = std::make_shared<KernelObject>();
        object->group = setup.group;
        for (const Slot slot : setup.slots) {
            object->slots.push_back({.binding = static_cast<std::uint32_t>(object->slots.size()),
                                     .descriptorType = type_of(slot),
                                     .descriptorCount = 1,
                                     .stageFlags = vk::ShaderStageFlagBits::eCompute});
        }
        object->set_layout =
            device.createDescriptorSetLayout({.flags = vk::DescriptorSetLayoutCreateFlagBits::ePushDescriptorKHR,
                                              .bindingCount = static_cast<std::uint32_t>(object->slots.size()),
                                              .pBindings = object->slots.data()});
        const vk::PushConstantRange constants{.stageFlags = vk::ShaderStageFlagBits::eCompute,
                                              .size = most_constant_bytes};
        object->layout = device.createPipelineLayout({.setLayoutCount = 1,
                                                      .pSetLayouts = &*object->set_layout,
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
        object->pipeline = device.createComputePipeline(nullptr, {.stage = {.stage = vk::ShaderStageFlagBits::eCompute,
                                                                            .module = *shader,
                                                                            .pName = "main",
                                                                            .pSpecializationInfo = &specialisation},
                                                                  .layout = *object->layout});
        return object;
    });
}

std::size_t Device::bytes_of(const Image& image) {
    return image->image.getMemoryRequirements().size;
}

std::span<const std::uint8_t> Device::contents(const Buffer& buffer) {
    return {buffer->mapped, buffer->bytes};
}

void Device::upload(const Buffer& buffer, std::size_t offset, std::span<const std::byte> bytes) {
    const vk::Buffer target = state_->use(buffer);
    const auto update = [&](std::size_t at, std::span<const std::byte> part) {
        state_->commands.updateBuffer<std::byte>(target, offset + at,
                                                 {static_cast<std::uint32_t>(part.size()), part.data()});
    };
    const std::size_t whole_words = bytes.size() / 4 * 4;
    for (std::size_t at = 0; at < whole_words; at += most_inline_bytes) {
        update(at, bytes.subspan(at, std::min(most_inline_bytes, whole_words - at)));
    }
    if (whole_words < bytes.size()) {
        std::array<std::byte, 4> padded{};
        std::ranges::copy(bytes.subspan(whole_words), padded.begin());
        update(whole_words, padded);
    }
    state_->uploaded_bytes += bytes.size();
}

void Device::fill(const Buffer& buffer, std::uint32_t word, std::size_t offset, std::size_t bytes) {
    state_->commands.fillBuffer(state_->use(buffer), offset, std::min(bytes, buffer->bytes - offset), word);
}

void Device::copy(const Buffer& from, const Buffer& to) {
    state_->commands.copyBuffer(state_->use(from), state_->use(to), vk::BufferCopy{.size = from->bytes});
}

void Device::copy(const Buffer& from, const Image& to) {
    const vk::BufferImageCopy whole{
        .imageSubresource = {.aspectMask = vk::ImageAspectFlagBits::eColor, .layerCount = to->layers},
        .imageExtent = to->extent};
    vk::ImageMemoryBarrier2 change{.srcStageMask = work_stages,
                                   .srcAccessMask = work_writes,
                                   .dstStageMask = work_stages,
                                   .dstAccessMask = work_access,
                                   .oldLayout = vk::ImageLayout::eGeneral,
                                   .newLayout = vk::ImageLayout::eTransferDstOptimal,
                                   .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                   .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                   .image = state_->use(to),
                                   .subresourceRange = all_of(*to)};
    const vk::raii::CommandBuffer& commands = state_->commands;
    commands.pipelineBarrier2({.imageMemoryBarrierCount = 1, .pImageMemoryBarriers = &change});
    commands.copyBufferToImage(state_->use(from), change.image, change.newLayout, whole);
    std::swap(change.oldLayout, change.newLayout);
    commands.pipelineBarrier2({.imageMemoryBarrierCount = 1, .pImageMemoryBarriers = &change});
}

void Device::bind(const Kernel& kernel, std::initializer_list<Binding> bindings, std::span<const std::byte> constants) {
    std::array<vk::WriteDescriptorSet, most_slots> writes;
    std::array<vk::DescriptorBufferInfo, most_slots> buffers;
    std::array<vk::DescriptorImageInfo, most_slots> images;
    std::uint32_t slot = 0;
    for (const Binding& binding : bindings) {
        vk::WriteDescriptorSet& write = writes.at(slot);
        write = vk::WriteDescriptorSet{
            .dstBinding = slot, .descriptorCount = 1, .descriptorType = kernel->slots.at(slot).descriptorType};
        if (binding.buffer != nullptr) {
            buffers[slot] = vk::DescriptorBufferInfo{.buffer = state_->use(*binding.buffer), .range = VK_WHOLE_SIZE};
            write.pBufferInfo = &buffers[slot];
            write.pTexelBufferView = &*(*binding.buffer)->view;
        } else {
            state_->use(*binding.image);
            images[slot] =
                vk::DescriptorImageInfo{*state_->sampler, *(*binding.image)->view, vk::ImageLayout::eGeneral};
            write.pImageInfo = &images[slot];
        }
        ++slot;
    }
    state_->in_use.push_back(kernel);
    const vk::raii::CommandBuffer& commands = state_->commands;
    commands.bindPipeline(vk::PipelineBindPoint::eCompute, *kernel->pipeline);
    commands.pushDescriptorSetKHR(vk::PipelineBindPoint::eCompute, *kernel->layout, 0, {slot, writes.data()});
    commands.pushConstants<std::byte>(*kernel->layout, vk::ShaderStageFlagBits::eCompute, 0,
                                      {static_cast<std::uint32_t>(constants.size()), constants.data()});
}

void Device::launch(const Kernel& kernel, Grid grid) {
    const Grid group = kernel->group;
    state_->commands.dispatch((grid.width + group.width - 1) / group.width,
                              (grid.height + group.height - 1) / group.height, 1);
}

void Device::launch(IndirectGrid grid) {
    state_->commands.dispatchIndirect(state_->use(grid.buffer), grid.offset);
}

std::uint32_t Device::mark() {
    State& state = *state_;
    const std::uint32_t pool = state.marks / marks_a_pool;
    if (pool == state.mark_pools.size()) {
        state.mark_pools.push_back(state.context.device().createQueryPool(
            {.queryType = vk::QueryType::eTimestamp, .queryCount = marks_a_pool}));
    }
    if (state.marks % marks_a_pool == 0) state.commands.resetQueryPool(*state.mark_pools[pool], 0, marks_a_pool);
    state.commands.writeTimestamp2(vk::PipelineStageFlagBits2::eAllCommands, *state.mark_pools[pool],
                                   state.marks % marks_a_pool);
    return state.marks++;
}

double Device::seconds_between(std::uint32_t first, std::uint32_t last) const {
    const auto ticks = static_cast<std::int64_t>(state_->ticks.at(last) - state_->ticks.at(first));
    return 1e-9 * state_->context.limits().timestampPeriod * static_cast<double>(std::max<std::int64_t>(ticks, 0));
}

void Device::barrier() {
    state_->barrier(work_stages, work_access);
}

void Device::run() {
    State& state = *state_;
    attempt(state.context, "draw", [&] {
        state.barrier(work_stages | vk::PipelineStageFlagBits2::eHost, work_access | vk::AccessFlagBits2::eHostRead);
        state.lend_back();
        state.commands.end();
        state.context.queue().submit(vk::SubmitInfo{.commandBufferCount = 1, .pCommandBuffers = &*state.commands},
                                     *state.done);
        std::ignore = state.context.device().waitForFences(*state.done, VK_TRUE, UINT64_MAX);
        state.context.device().resetFences(*state.done);
        state.collect_marks();
        state.pool.reset();
        state.in_use.clear();
        state.begin();
    });
}

}  // namespace fieldloom::gpu
