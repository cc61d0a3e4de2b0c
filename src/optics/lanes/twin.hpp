#pragma once

// Those of Highway's operations that lanes.hpp uses, on two registers at a time. A Runge-Kutta step is one long chain
// of dependent sums and roots, so a second chain beside it runs almost for nothing.

#include <hwy/highway.h>

namespace fieldloom::optics::FIELDLOOM_LANES::twin {

namespace one = hwy::HWY_NAMESPACE;

template <class Half>
struct Twin {
    Half low, high;
};

template <class D>
struct TwinTag {
    using Half = D;
    static constexpr std::size_t half = one::MaxLanes(D());
};

template <class T, std::size_t most>
using CappedTag = TwinTag<one::CappedTag<T, most>>;
template <class D>
using RebindToSigned = TwinTag<one::RebindToSigned<typename D::Half>>;
template <class D>
using RebindToUnsigned = TwinTag<one::RebindToUnsigned<typename D::Half>>;
template <class D>
using TFromD = one::TFromD<typename D::Half>;
template <class D>
using Vec = Twin<one::Vec<typename D::Half>>;
template <class D>
using Mask = Twin<one::Mask<typename D::Half>>;

// NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses): the names are Highway's.
// clang-format off
#define FIELDLOOM_TWIN(Name) \
    template <class... Halves> \
    HWY_INLINE auto Name(Twin<Halves>... each) -> Twin<decltype(one::Name(each.low...))> { \
        return {one::Name(each.low...), one::Name(each.high...)}; \
    }
FIELDLOOM_TWIN(And) FIELDLOOM_TWIN(Or) FIELDLOOM_TWIN(Xor) FIELDLOOM_TWIN(Not) FIELDLOOM_TWIN(IfThenElse)
FIELDLOOM_TWIN(Add) FIELDLOOM_TWIN(Sub) FIELDLOOM_TWIN(Mul) FIELDLOOM_TWIN(Div) FIELDLOOM_TWIN(MulAdd)
FIELDLOOM_TWIN(Neg) FIELDLOOM_TWIN(Abs) FIELDLOOM_TWIN(Min) FIELDLOOM_TWIN(Max) FIELDLOOM_TWIN(Floor) FIELDLOOM_TWIN(Sqrt)
FIELDLOOM_TWIN(Lt) FIELDLOOM_TWIN(Gt) FIELDLOOM_TWIN(Le) FIELDLOOM_TWIN(Ge) FIELDLOOM_TWIN(Eq)
#undef FIELDLOOM_TWIN

template <int bits, class V>
HWY_INLINE Twin<V> ShiftLeft(Twin<V> a) { return {one::ShiftLeft<bits>(a.low), one::ShiftLeft<bits>(a.high)}; }
template <int bits, class V>
HWY_INLINE Twin<V> ShiftRight(Twin<V> a) { return {one::ShiftRight<bits>(a.low), one::ShiftRight<bits>(a.high)}; }

template <class D>
constexpr std::size_t MaxLanes(TwinTag<D> tag) { return 2 * tag.half; }
template <class D>
HWY_INLINE Vec<TwinTag<D>> Set(TwinTag<D> /*tag*/, one::TFromD<D> all) { return {one::Set(D(), all), one::Set(D(), all)}; }
template <class D, class V>
HWY_INLINE Vec<TwinTag<D>> BitCast(TwinTag<D> /*tag*/, Twin<V> a) { return {one::BitCast(D(), a.low), one::BitCast(D(), a.high)}; }
// clang-format on

template <class D>
HWY_INLINE Vec<TwinTag<D>> LoadU(TwinTag<D> tag, const one::TFromD<D>* from) {
    return {one::LoadU(D(), from), one::LoadU(D(), from + tag.half)};
}

template <class D>
HWY_INLINE void StoreU(Vec<TwinTag<D>> a, TwinTag<D> tag, one::TFromD<D>* to) {
    one::StoreU(a.low, D(), to);
    one::StoreU(a.high, D(), to + tag.half);
}

template <class D>
HWY_INLINE Mask<TwinTag<D>> FirstN(TwinTag<D> tag, std::size_t count) {
    return {one::FirstN(D(), count), one::FirstN(D(), count > tag.half ? count - tag.half : 0)};
}

template <class D>
HWY_INLINE bool AllFalse(TwinTag<D> /*tag*/, Mask<TwinTag<D>> a) {
    return one::AllFalse(D(), one::Or(a.low, a.high));
}

template <class D>
HWY_INLINE std::size_t CountTrue(TwinTag<D> /*tag*/, Mask<TwinTag<D>> a) {
    return one::CountTrue(D(), a.low) + one::CountTrue(D(), a.high);
}

template <class D>
HWY_INLINE std::size_t FindFirstTrue(TwinTag<D> tag, Mask<TwinTag<D>> a) {
    return one::AllFalse(D(), a.low) ? tag.half + one::FindFirstTrue(D(), a.high) : one::FindFirstTrue(D(), a.low);
}
// NOLINTEND(readability-identifier-naming,bugprone-macro-parentheses)

}  // namespace fieldloom::optics::FIELDLOOM_LANES::twin
