#pragma once

#include <type_traits>

namespace fieldloom::optics {

/// The baseline is NEON on 64-bit Arm.
enum class InstructionSet { baseline, avx2, avx512 };

/// The widest that this processor has, and no wider than $FIELDLOOM_SIMD: "avx512", "avx2" or "baseline".
InstructionSet best_instruction_set();

/// Calls `call` with the set as a std::integral_constant, so that it can name a specialisation which a source of
/// fieldloom_lanes() defines: `with_instruction_set(set, [&](auto each) { shade<each()>(batch); })`.
template <class Call>
auto with_instruction_set([[maybe_unused]] InstructionSet set, const Call& call) {
#ifdef __x86_64__
    if (set == InstructionSet::avx512) return call(std::integral_constant<InstructionSet, InstructionSet::avx512>{});
    if (set == InstructionSet::avx2) return call(std::integral_constant<InstructionSet, InstructionSet::avx2>{});
#endif
    return call(std::integral_constant<InstructionSet, InstructionSet::baseline>{});
}

}  // namespace fieldloom::optics
