#include "fieldloom/optics/tracer/cpu_tracer.hpp"

#include <tbb/parallel_for.h>

#include <memory>
#include <stdexcept>

#include "fieldloom/optics/tracer/records.hpp"

namespace fieldloom::optics {
namespace {

using Paths = std::vector<std::vector<PathPoint>>;

template <class Number>
FlightJob<Number> job_for(const PackedWorld& packed, const RayBatch<Number>& rays, EndBatch<Number>& ends,
                          const Stepping& stepping) {
    if (std::is_same_v<Number, float> != (packed.precision == Precision::f32)) {
        throw std::logic_error("a batch is not of its tracer's precision");
    }
    return {packed.words.data(),
            tolerance_of(stepping, packed.precision),
            stepping.fixed_step,
            stepping.max_steps,
            &rays,
            &ends};
}

template <class Number>
void run(InstructionSet set, const FlightJob<Number>& job) {
    with_instruction_set(set, [&](auto each) { fly<each()>(job); });
}

void add_point(void* paths, const PathSample& sample) {
    static_cast<std::vector<PathPoint>*>(paths)[sample.ray].push_back(
        {.position = {sample.position[0], sample.position[1], sample.position[2]},
         .direction = {sample.direction[0], sample.direction[1], sample.direction[2]},
         .length = sample.length,
         .throats = static_cast<std::uint32_t>(sample.throats),
         .follows_jump = sample.follows_jump});
}

template <class Number>
std::vector<RayEnd> trace_all(const PackedWorld& packed, InstructionSet set, std::span<const Ray> rays,
                              const Stepping& stepping, Paths* paths) {
    std::vector<RayEnd> ends(rays.size());
    // A short list is still shared among threads.
    const std::size_t size = std::clamp<std::size_t>(rays.size() / 1024 * 16, 128, batch_rays);
    tbb::parallel_for(std::size_t{0}, rays.size(), size, [&](std::size_t first) {
        const auto batch = std::make_unique_for_overwrite<MeasuredBatch<Number>>();
        batch->load(rays.subspan(first, std::min(size, rays.size() - first)));
        FlightJob<Number> job = job_for(packed, batch->rays, batch->ends, stepping);
        job.measures = &batch->measures;
        if (paths != nullptr) {
            job.on_point = add_point;
            job.listener = &(*paths)[first];
        }
        run(set, job);
        for (std::size_t i = 0; i < batch->rays.count; ++i) ends[first + i] = batch->end(i);
    });
    return ends;
}

}  // namespace

CpuTracer::CpuTracer(const World& world, Precision precision, InstructionSet set)
    : packed_(pack(world, precision)), set_(set) {}

void CpuTracer::trace(const RayBatch<float>& rays, EndBatch<float>& ends, const Stepping& stepping) const {
    run(set_, job_for(packed_, rays, ends, stepping));
}

void CpuTracer::trace(const RayBatch<double>& rays, EndBatch<double>& ends, const Stepping& stepping) const {
    run(set_, job_for(packed_, rays, ends, stepping));
}

std::vector<RayEnd> CpuTracer::trace(std::span<const Ray> rays, const Stepping& stepping) const {
    return (precision() == Precision::f32 ? trace_all<float> : trace_all<double>)(packed_, set_, rays, stepping,
                                                                                  nullptr);
}

std::vector<RayEnd> CpuTracer::trace(std::span<const Ray> rays, const Stepping& stepping, Paths& paths) const {
    paths.assign(rays.size(), {});
    return (precision() == Precision::f32 ? trace_all<float> : trace_all<double>)(packed_, set_, rays, stepping,
                                                                                  &paths);
}

}  // namespace fieldloom::optics
