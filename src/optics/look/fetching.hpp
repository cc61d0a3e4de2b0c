#pragma once

// The C++ side of shaders/fetching.glsl, for lanes of float.
#include <cstdint>

#include "fieldloom/optics/lanes/lanes.hpp"

namespace fieldloom::optics::FIELDLOOM_LANES {

using WordTag = hn::RebindToUnsigned<Tag>;

struct Word {
    FUNCTION Word(hn::Vec<WordTag> from) : lanes(from) {}
    FUNCTION Word(std::uint32_t all) : lanes(hn::Set(WordTag(), all)) {}

    hn::Vec<WordTag> lanes;
};

// clang-format off
FUNCTION Word operator+(Word a, Word b) { return hn::Add(a.lanes, b.lanes); }
FUNCTION Word operator*(Word a, Word b) { return hn::Mul(a.lanes, b.lanes); }
FUNCTION Word operator^(Word a, Word b) { return hn::Xor(a.lanes, b.lanes); }
FUNCTION Word operator&(Word a, Word b) { return hn::And(a.lanes, b.lanes); }
FUNCTION Word operator>>(Word a, int bits) { return hn::ShiftRightSame(a.lanes, bits); }

FUNCTION Word word_of(Real whole) { return hn::BitCast(WordTag(), hn::ConvertTo(WholeTag(), whole.lanes)); }
FUNCTION Real real_of(Word word) { return hn::ConvertTo(Tag(), hn::BitCast(WholeTag(), word.lanes)); }
FUNCTION Real bits_as_real(Word word) { return hn::BitCast(Tag(), word.lanes); }
// clang-format on

struct Fetching {
    const std::uint32_t* look_words;
    std::uint32_t word_count;

    /// A branch that is not taken costs a CPU nothing.
    static constexpr bool look_uses(int /*features*/) { return true; }

    FUNCTION Quad look_quad(int quad) const {
        Quad numbers;
        __builtin_memcpy(&numbers, look_words + 4 * quad, sizeof numbers);
        return numbers;
    }

    /// Lanes that the caller will not use may hold any index.
    FUNCTION Word look_word(Word index) const {
        const auto within = hn::Min(index.lanes, Word(word_count - 1).lanes);
        return hn::GatherIndex(WordTag(), look_words, hn::BitCast(WholeTag(), within));
    }
};

}  // namespace fieldloom::optics::FIELDLOOM_LANES
