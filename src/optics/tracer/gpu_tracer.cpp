#include "fieldloom/optics/tracer/gpu_tracer.hpp"

#include <fmt/core.h>

#include <cstring>
#include <memory>

#include "fieldloom/core/error.hpp"
#include "fieldloom/optics/tracer/records.hpp"
#include "spirv/rays_f32.h"
#include "spirv/rays_f64.h"

namespace fieldloom::optics {
namespace {

/// A run stays short enough for a desktop's watchdog, and its buffers under 32 MB.
constexpr std::size_t rays_a_run = 128 * batch_rays;

/// Well within the limit on loops. That limit is shared by 8 neighbours, but a count of steps is each ray's own, so
/// which rays the CPU takes over does not depend on their order.
constexpr std::uint32_t most_limited_steps = 400;

}  // namespace

bool limits_loops(const gpu::Device& device) {
    return device.is_software();
}

PackedWorld pack_for(const gpu::Device& device, World world, Precision precision) {
    if (precision == Precision::f64 && !device.limits().has_doubles) {
        throw core::Failure(
            fmt::format("{} has no double precision; use --precision f32 or --device cpu", device.name()));
    }
    if (limits_loops(device)) world.stepping.max_steps = std::min(world.stepping.max_steps, most_limited_steps);
    return pack(world, precision);
}

gpu::Buffer upload_words(gpu::Device& device, std::span<const std::uint32_t> words) {
    gpu::Buffer buffer = device.create_buffer({.bytes = words.size_bytes(), .texels = gpu::Format::rgba32_uint});
    device.upload(buffer, 0, std::as_bytes(words));
    device.barrier();
    return buffer;
}

GpuTracer::GpuTracer(gpu::Device& device, const World& world, Precision precision)
    : device_(device), world_(world), precision_(precision) {
    using Words = std::span<const std::uint32_t>;
    const PackedWorld packed = pack_for(device, world, precision);
    world_words_ = upload_words(device, packed.words);
    kernel_ =
        device.create_kernel({.spirv = precision == Precision::f32 ? Words(rays_f32_spirv) : Words(rays_f64_spirv),
                              .slots = {gpu::Slot::texel_buffer, gpu::Slot::storage_buffer, gpu::Slot::storage_buffer},
                              .group = {64, 1},
                              .constants = packed.specialisation});
}

std::vector<RayEnd> GpuTracer::trace(std::span<const Ray> rays) {
    std::vector<RayEnd> ends(rays.size());
    if (!rays.empty()) precision_ == Precision::f32 ? trace<float>(rays, ends) : trace<double>(rays, ends);
    if (limits_loops(device_)) finish_on_cpu(rays, ends);
    return ends;
}

void GpuTracer::finish_on_cpu(std::span<const Ray> rays, std::span<RayEnd> ends) {
    std::vector<Ray> unfinished;
    for (std::size_t i = 0; i < rays.size(); ++i) {
        if (ends[i].outcome == Outcome::exhausted) unfinished.push_back(rays[i]);
    }
    if (unfinished.empty()) return;
    if (!cpu_) cpu_.emplace(world_, precision_);
    const std::vector<RayEnd> finished = cpu_->trace(unfinished, world_.stepping);
    auto next = finished.begin();
    for (RayEnd& end : ends) {
        if (end.outcome == Outcome::exhausted) end = *next++;
    }
}

template <class Number>
void GpuTracer::trace(std::span<const Ray> rays, std::span<RayEnd> ends) {
    constexpr std::size_t ray_bytes = offsetof(RayBatch<Number>, count);
    constexpr std::size_t target_bytes = offsetof(MeasureBatch<Number>, path_length);
    constexpr std::size_t measure_bytes = sizeof(MeasureBatch<Number>) - target_bytes;
    constexpr std::size_t bytes_in = ray_bytes + target_bytes;
    constexpr std::size_t bytes_out = sizeof(EndBatch<Number>) + measure_bytes;
    const std::size_t batches = (std::min(rays.size(), rays_a_run) + batch_rays - 1) / batch_rays;
    const gpu::Buffer in = device_.create_buffer({.bytes = batches * bytes_in});
    const gpu::Buffer out = device_.create_buffer({.bytes = batches * bytes_out, .host_readable = true});
    const auto batch = std::make_unique<MeasuredBatch<Number>>();
    auto* const measures = reinterpret_cast<std::byte*>(&batch->measures);

    for (std::size_t first = 0; first < rays.size(); first += rays_a_run) {
        const std::size_t count = std::min(rays.size() - first, rays_a_run);
        for (std::size_t done = 0; done < count; done += batch_rays) {
            batch->load(rays.subspan(first + done, std::min(count - done, batch_rays)));
            const std::size_t place = done / batch_rays * bytes_in;
            device_.upload(in, place, std::as_bytes(std::span(&batch->rays, 1)).first(ray_bytes));
            device_.upload(in, place + ray_bytes, {measures, target_bytes});
        }
        device_.barrier();
        const std::array<std::uint32_t, 5> layout{static_cast<std::uint32_t>(count), batch_rays,
                                                  std::extent_v<Column<Number>>, bytes_in / sizeof(Number),
                                                  bytes_out / sizeof(Number)};
        device_.dispatch(kernel_, {layout[0], 1}, {world_words_, in, out}, layout);
        device_.run();
        for (std::size_t done = 0; done < count; done += batch_rays) {
            const std::uint8_t* columns = &gpu::Device::contents(out)[done / batch_rays * bytes_out];
            std::memcpy(&batch->ends, columns, sizeof(batch->ends));
            std::memcpy(measures + target_bytes, columns + sizeof(batch->ends), measure_bytes);
            for (std::size_t i = 0; i < std::min(count - done, batch_rays); ++i) ends[first + done + i] = batch->end(i);
        }
    }
}

}  // namespace fieldloom::optics
