#pragma once

#include <span>
#include <vector>

#include "fieldloom/gpu/device.hpp"
#include "fieldloom/optics/packing.hpp"
#include "fieldloom/optics/ray.hpp"

namespace fieldloom::optics {

/// Records the upload of the buffer that shared/tracing.glsl reads, and a barrier. Throws core::Failure if the device
/// lacks the world's precision.
gpu::Buffer upload_world(gpu::Device& device, const PackedWorld& world);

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

    gpu::Device& device_;
    Precision precision_;
    gpu::Buffer world_;
    gpu::Kernel kernel_;
};

}  // namespace fieldloom::optics
