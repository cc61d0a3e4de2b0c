#include "fieldloom/gpu/device.hpp"

#include "fieldloom/gpu/command_list.hpp"

namespace fieldloom::gpu {
namespace {

constexpr std::size_t most_slots = 16;
constexpr std::size_t most_inline_bytes = 65536;  // The limit of vkCmdUpdateBuffer.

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
    explicit State(DeviceSetup setup) : context(std::move(setup)) {}

    void compile(KernelObject& kernel) const {
        attempt(context, "compile a shader", [&] { make_pipeline(context, kernel); });
    }

    Context context;
    vk::raii::Sampler sampler = context.device().createSampler({.magFilter = vk::Filter::eLinear,
                                                                .minFilter = vk::Filter::eLinear,
                                                                .addressModeU = vk::SamplerAddressMode::eClampToEdge,
                                                                .addressModeV = vk::SamplerAddressMode::eClampToEdge});
    CommandList commands{context};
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

bool Device::is_software() const {
    return state_->context.is_software();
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
    const Context& context = state_->context;
    if (setup.bytes > context.limits().maxStorageBufferRange ||
        setup.bytes / traits_of(setup.texels).texel_bytes > context.limits().maxTexelBufferElements) {
        throw core::Failure(fmt::format("a buffer of {} MB is too large for {}", setup.bytes / 1000000, name()));
    }
    if (setup.sharing) context.require_sharing();
    return attempt(context, setup.sharing ? "share a buffer" : "make a buffer",
                   [&] { return make_buffer(context, setup); });
}

Image Device::create_image(const ImageSetup& setup) {
    const Context& context = state_->context;
    const std::uint32_t layers = std::max(setup.layers, 1U);
    if (std::max(setup.width, setup.height) > context.limits().maxImageDimension2D ||
        layers > context.limits().maxImageArrayLayers) {
        throw core::Failure(
            fmt::format("an image of {}x{}x{} is too large for {}", setup.width, setup.height, layers, name()));
    }
    if (setup.sharing) context.require_sharing();
    Image image = attempt(context, setup.sharing ? "share an image" : "make an image",
                          [&] { return make_image(context, setup); });
    // Images stay in the general layout while they are ours.
    if (!image->is_lent) state_->commands.change_layout(image, vk::ImageLayout::eUndefined, vk::ImageLayout::eGeneral);
    return image;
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
    auto kernel = std::make_shared<KernelObject>();
    kernel->setup = setup;
    return kernel;
}

Kernel Device::compile_kernel(const KernelSetup& setup) {
    Kernel kernel = create_kernel(setup);
    state_->compile(*kernel);
    kernel->setup.spirv = {};
    return kernel;
}

std::vector<BindingSetup> Device::last_bound(const Kernel& kernel) {
    const std::scoped_lock lock(kernel->mutex);
    return kernel->last_bound;
}

std::size_t Device::bytes_of(const Image& image) {
    return image->image.getMemoryRequirements().size;
}

std::span<const std::uint8_t> Device::contents(const Buffer& buffer) {
    return {buffer->mapped, buffer->setup.bytes};
}

void Device::upload(const Buffer& buffer, std::size_t offset, std::span<const std::byte> bytes) {
    const vk::Buffer target = state_->commands.use(buffer);
    const auto update = [&](std::size_t at, std::span<const std::byte> part) {
        state_->commands->updateBuffer<std::byte>(target, offset + at,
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
    state_->commands->fillBuffer(state_->commands.use(buffer), offset, std::min(bytes, buffer->setup.bytes - offset),
                                 word);
}

void Device::copy(const Buffer& from, const Buffer& to) {
    state_->commands->copyBuffer(state_->commands.use(from), state_->commands.use(to),
                                 vk::BufferCopy{.size = from->setup.bytes});
}

void Device::copy(const Buffer& from, const Image& to) {
    constexpr vk::ImageLayout writable = vk::ImageLayout::eTransferDstOptimal;
    const vk::BufferImageCopy whole{
        .imageSubresource = {.aspectMask = vk::ImageAspectFlagBits::eColor, .layerCount = to->whole().layerCount},
        .imageExtent = to->extent()};
    CommandList& commands = state_->commands;
    commands.change_layout(to, vk::ImageLayout::eGeneral, writable);
    commands->copyBufferToImage(commands.use(from), *to->image, writable, whole);
    commands.change_layout(to, writable, vk::ImageLayout::eGeneral);
}

void Device::bind(const Kernel& kernel, std::span<const Binding> bindings, std::span<const std::byte> constants) {
    if (!*kernel->pipeline) state_->compile(*kernel);
    CommandList& commands = state_->commands;
    std::array<vk::WriteDescriptorSet, most_slots> writes;
    std::array<vk::DescriptorBufferInfo, most_slots> buffers;
    std::array<vk::DescriptorImageInfo, most_slots> images;
    const std::scoped_lock lock(kernel->mutex);
    kernel->last_bound.clear();
    std::uint32_t slot = 0;
    for (const Binding& binding : bindings) {
        vk::WriteDescriptorSet& write = writes.at(slot);
        write = vk::WriteDescriptorSet{
            .dstBinding = slot, .descriptorCount = 1, .descriptorType = type_of(kernel->setup.slots.at(slot))};
        if (binding.buffer != nullptr) {
            const Buffer& buffer = *binding.buffer;
            buffers[slot] = vk::DescriptorBufferInfo{.buffer = commands.use(buffer), .range = VK_WHOLE_SIZE};
            write.pBufferInfo = &buffers[slot];
            write.pTexelBufferView = &*buffer->view;
            kernel->last_bound.emplace_back(buffer->setup);
        } else {
            const Image& image = *binding.image;
            commands.use(image);
            images[slot] = vk::DescriptorImageInfo{*state_->sampler, *image->view, vk::ImageLayout::eGeneral};
            write.pImageInfo = &images[slot];
            kernel->last_bound.emplace_back(image->setup);
        }
        ++slot;
    }
    commands->bindPipeline(vk::PipelineBindPoint::eCompute, commands.use(kernel));
    commands->pushDescriptorSetKHR(vk::PipelineBindPoint::eCompute, *kernel->layout, 0, {slot, writes.data()});
    commands->pushConstants<std::byte>(*kernel->layout, vk::ShaderStageFlagBits::eCompute, 0,
                                       {static_cast<std::uint32_t>(constants.size()), constants.data()});
}

void Device::launch(const Kernel& kernel, Grid grid) {
    const Grid group = kernel->setup.group;
    state_->commands->dispatch((grid.width + group.width - 1) / group.width,
                               (grid.height + group.height - 1) / group.height, 1);
}

void Device::launch(IndirectGrid grid) {
    state_->commands->dispatchIndirect(state_->commands.use(grid.buffer), grid.offset);
}

void Device::dispatch_nothing(const Kernel& kernel, std::span<const Binding> bindings) {
    bind(kernel, bindings, std::array<std::byte, most_constant_bytes>{});
    launch(kernel, {0, 0});
}

std::uint32_t Device::mark() {
    return state_->commands.mark();
}

double Device::seconds_between(std::uint32_t first, std::uint32_t last) const {
    const auto ticks = static_cast<std::int64_t>(state_->commands.ticks_at(last) - state_->commands.ticks_at(first));
    return 1e-9 * state_->context.limits().timestampPeriod * static_cast<double>(std::max<std::int64_t>(ticks, 0));
}

void Device::barrier() {
    state_->commands.barrier(work_stages, work_access);
}

void Device::run() {
    attempt(state_->context, "draw", [&] { state_->commands.run(); });
}

}  // namespace fieldloom::gpu
