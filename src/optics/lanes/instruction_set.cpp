#include "fieldloom/optics/lanes/instruction_set.hpp"

#include <fmt/core.h>
#include <hwy/targets.h>

#include <cstdlib>
#include <string_view>

#include "fieldloom/core/error.hpp"

namespace fieldloom::optics {

InstructionSet best_instruction_set() {
    const char* setting = std::getenv("FIELDLOOM_SIMD");
    const std::string_view widest = setting != nullptr && *setting != '\0' ? setting : "avx512";
    if (widest != "avx512" && widest != "avx2" && widest != "baseline") {
        throw core::BadInput(fmt::format("FIELDLOOM_SIMD is '{}'; it may be avx512, avx2 or baseline", widest));
    }
    const auto supported = hwy::SupportedTargets();
    if (widest == "avx512" && (supported & HWY_AVX3) != 0) return InstructionSet::avx512;
    if (widest != "baseline" && (supported & HWY_AVX2) != 0) return InstructionSet::avx2;
    return InstructionSet::baseline;
}

}  // namespace fieldloom::optics
