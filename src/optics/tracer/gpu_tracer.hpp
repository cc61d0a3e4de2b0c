#pragma once

#include <optional>
#include <span>
#include <vector>

#include "fieldloom/gpu/device.hpp"
#include "fieldloom/optics/tracer/cpu_tracer.hpp"

namespace fieldloom::optics {

/// lavapipe cuts an invocation's loops short after 65,535 turns in all. There a long ray is left to the CPU's tracer.
bool limits_loops(const gpu::Device& device);

/// With fewer steps where loops are limited. Throws core::Failure if the device lacks the precision.
PackedWorld pack_for(const gpu::Device& device, World world, Precision precision);

/// Records the upload of a packed world or look, and a barrier.
gpu::Buffer upload_words(gpu::Device& device, std::span<const std::uint32_t> words);

/// Traces rays on a Vulkan device, which must outlive it, with the world's own stepping. One thread at a time.
class GpuTracer {
public:
    /// Throws core::BadInput for a world that has a find_fault().
    GpuTracer(gpu::Device& device, const World& world, Precision precision);

    /// With every measure.
    std::vector<RayEnd> trace(std::span<const Ray> rays);

private:
    template <class Number>
    void trace(std::span<const Ray> rays, std::span<RayEnd> ends);
    void finish_on_cpu(std::span<const Ray> rays, std::span<RayEnd> ends);

    gpu::Device& device_;
    World world_;
    Precision precision_;
    gpu::Buffer world_words_;
    std::optional<CpuTracer> cpu_;
    gpu::Kernel kernel_;
};

}  // namespace fieldloom::optics
