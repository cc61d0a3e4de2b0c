#pragma once

// Private to device.cpp, as context.hpp is.
#include "fieldloom/gpu/objects.hpp"

namespace fieldloom::gpu {

constexpr auto work_stages = vk::PipelineStageFlagBits2::eComputeShader | vk::PipelineStageFlagBits2::eAllTransfer |
                             vk::PipelineStageFlagBits2::eDrawIndirect;
constexpr auto work_writes = vk::AccessFlagBits2::eShaderWrite | vk::AccessFlagBits2::eTransferWrite;
constexpr auto work_access = work_writes | vk::AccessFlagBits2::eShaderRead | vk::AccessFlagBits2::eUniformRead |
                             vk::AccessFlagBits2::eTransferRead | vk::AccessFlagBits2::eIndirectCommandRead;

/// The one command buffer, and all that its commands need until they have run.
class CommandList {
public:
    explicit CommandList(const Context& context) : context_(context) {
        const vk::raii::Device& device = context.device();
        pool_ = device.createCommandPool({.queueFamilyIndex = context.queue_family()});
        commands_ = std::move(device.allocateCommandBuffers({.commandPool = *pool_, .commandBufferCount = 1}).front());
        done_ = device.createFence({});
        begin();
    }

    const vk::raii::CommandBuffer* operator->() const { return &commands_; }

    /// These hold the object until the run has ended, and take what is shared from the external queue family.
    vk::Buffer use(const Buffer& buffer) {
        hold(buffer, taken_buffers_);
        return *buffer->buffer;
    }

    vk::Image use(const Image& image) {
        hold(image, taken_images_);
        return *image->image;
    }

    vk::Pipeline use(const Kernel& kernel) {
        in_use_.push_back(kernel);
        return *kernel->pipeline;
    }

    void barrier(vk::PipelineStageFlags2 stages, vk::AccessFlags2 access) {
        const vk::MemoryBarrier2 memory{
            .srcStageMask = work_stages, .srcAccessMask = work_writes, .dstStageMask = stages, .dstAccessMask = access};
        commands_.pipelineBarrier2({.memoryBarrierCount = 1, .pMemoryBarriers = &memory});
    }

    void change_layout(const Image& image, vk::ImageLayout from, vk::ImageLayout to) {
        const vk::ImageMemoryBarrier2 change{.srcStageMask = work_stages,
                                             .srcAccessMask = work_writes,
                                             .dstStageMask = work_stages,
                                             .dstAccessMask = work_access,
                                             .oldLayout = from,
                                             .newLayout = to,
                                             .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                             .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                             .image = use(image),
                                             .subresourceRange = image->whole()};
        commands_.pipelineBarrier2({.imageMemoryBarrierCount = 1, .pImageMemoryBarriers = &change});
    }

    std::uint32_t mark() {
        const std::uint32_t pool = marks_ / marks_a_pool;
        if (pool == mark_pools_.size()) {
            mark_pools_.push_back(context_.device().createQueryPool(
                {.queryType = vk::QueryType::eTimestamp, .queryCount = marks_a_pool}));
        }
        if (marks_ % marks_a_pool == 0) commands_.resetQueryPool(*mark_pools_[pool], 0, marks_a_pool);
        commands_.writeTimestamp2(vk::PipelineStageFlagBits2::eAllCommands, *mark_pools_[pool], marks_ % marks_a_pool);
        return marks_++;
    }

    /// Of a mark of the last run.
    std::uint64_t ticks_at(std::uint32_t mark) const { return ticks_.at(mark); }

    void run() {
        barrier(work_stages | vk::PipelineStageFlagBits2::eHost, work_access | vk::AccessFlagBits2::eHostRead);
        lend_back();
        commands_.end();
        context_.queue().submit(vk::SubmitInfo{.commandBufferCount = 1, .pCommandBuffers = &*commands_}, *done_);
        std::ignore = context_.device().waitForFences(*done_, VK_TRUE, UINT64_MAX);
        context_.device().resetFences(*done_);
        collect_marks();
        pool_.reset();
        in_use_.clear();
        begin();
    }

private:
    static constexpr std::uint32_t marks_a_pool = 64;

    void begin() { commands_.begin({.flags = vk::CommandBufferUsageFlagBits::eOneTimeSubmit}); }

    /// Takes what is shared back from the external queue family, or lends it again.
    template <class Barrier>
    Barrier hand_over(Allocation& shared) const {
        const bool is_taken = std::exchange(shared.is_lent, !shared.is_lent);
        return {.srcStageMask = work_stages,
                .srcAccessMask = work_writes,
                .dstStageMask = work_stages,
                .dstAccessMask = work_access,
                .srcQueueFamilyIndex = is_taken ? VK_QUEUE_FAMILY_EXTERNAL : context_.queue_family(),
                .dstQueueFamilyIndex = is_taken ? context_.queue_family() : VK_QUEUE_FAMILY_EXTERNAL};
    }

    void hand_over(BufferObject& shared) {
        auto barrier = hand_over<vk::BufferMemoryBarrier2>(shared);
        barrier.buffer = *shared.buffer;
        barrier.size = VK_WHOLE_SIZE;
        commands_.pipelineBarrier2({.bufferMemoryBarrierCount = 1, .pBufferMemoryBarriers = &barrier});
    }

    void hand_over(ImageObject& shared) {
        auto barrier = hand_over<vk::ImageMemoryBarrier2>(shared);
        barrier.oldLayout = vk::ImageLayout::eShaderReadOnlyOptimal;
        barrier.newLayout = vk::ImageLayout::eGeneral;
        if (shared.is_lent) std::swap(barrier.oldLayout, barrier.newLayout);
        barrier.image = *shared.image;
        barrier.subresourceRange = shared.whole();
        commands_.pipelineBarrier2({.imageMemoryBarrierCount = 1, .pImageMemoryBarriers = &barrier});
    }

    template <class Object>
    void hold(const std::shared_ptr<Object>& object, std::vector<Object*>& taken) {
        in_use_.push_back(object);
        if (object->is_lent) hand_over(*object);
        if (object->shared_bytes > 0 && std::ranges::count(taken, object.get()) == 0) taken.push_back(object.get());
    }

    void lend_back() {
        for (BufferObject* buffer : taken_buffers_) hand_over(*buffer);
        for (ImageObject* image : taken_images_) hand_over(*image);
        taken_buffers_.clear();
        taken_images_.clear();
    }

    void collect_marks() {
        ticks_.resize(marks_);
        for (std::uint32_t first = 0; first < marks_; first += marks_a_pool) {
            const std::uint32_t count = std::min(marks_ - first, marks_a_pool);
            // The C call, since vulkan.hpp's allocates.
            context_.device().getDispatcher()->vkGetQueryPoolResults(
                *context_.device(), *mark_pools_[first / marks_a_pool], 0, count, count * sizeof(std::uint64_t),
                &ticks_[first], sizeof(std::uint64_t), VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
        }
        marks_ = 0;
    }

    const Context& context_;
    std::vector<vk::raii::QueryPool> mark_pools_;
    std::uint32_t marks_ = 0;
    std::vector<std::uint64_t> ticks_;
    std::vector<std::shared_ptr<void>> in_use_;
    std::vector<BufferObject*> taken_buffers_;
    std::vector<ImageObject*> taken_images_;
    vk::raii::Fence done_{nullptr};
    vk::raii::CommandPool pool_{nullptr};
    vk::raii::CommandBuffer commands_{nullptr};
};

}  // namespace fieldloom::gpu
