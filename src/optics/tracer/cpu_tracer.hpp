#pragma once

#include <span>
#include <vector>

#include "fieldloom/optics/lanes/instruction_set.hpp"
#include "fieldloom/optics/packing.hpp"
#include "fieldloom/optics/ray.hpp"
#include "fieldloom/optics/tracer/batch.hpp"

namespace fieldloom::optics {

/// Traces rays on SIMD lanes. Any number of threads may call at once. With one instruction set and precision, a ray's
/// result is the same to the last bit whatever its batch, lane or thread.
class CpuTracer {
public:
    /// Throws core::BadInput for a world that has a find_fault().
    CpuTracer(const World& world, Precision precision, InstructionSet set = best_instruction_set());

    Precision precision() const { return packed_.precision; }

    /// For pictures: on the calling thread alone. The numbers must be of the tracer's precision.
    void trace(const RayBatch<float>& rays, EndBatch<float>& ends, const Stepping& stepping) const;
    void trace(const RayBatch<double>& rays, EndBatch<double>& ends, const Stepping& stepping) const;

    /// With every measure, on the threads of the caller's oneTBB arena.
    std::vector<RayEnd> trace(std::span<const Ray> rays, const Stepping& stepping) const;

    /// The same, and points along each ray from its origin to its end, with under 2 degrees of turn between them.
    std::vector<RayEnd> trace(std::span<const Ray> rays, const Stepping& stepping,
                              std::vector<std::vector<PathPoint>>& paths) const;

private:
    PackedWorld packed_;
    InstructionSet set_;
};

}  // namespace fieldloom::optics
