#pragma once

#include "fieldloom/core/value.hpp"
#include "fieldloom/optics/schedule/measures.hpp"
#include "fieldloom/optics/schedule/memory.hpp"
#include "fieldloom/optics/schedule/preview.hpp"

// What `trace --report` and `doe` say, under the names that docs/scheduler.md lists.
namespace fieldloom::optics::schedule {

/// The share of the coarse pass's squared error by whose removal orders are compared.
constexpr double judged_share = 0.9;

/// A frame's counts, times and hash. If the walk is whole and has kept its order, also how fast the error fell.
core::Value::Map describe_frame(const Picture& picture, float glow, const Walk& walk, const Memory& memory,
                                std::uint32_t rays_a_pixel);

/// With its profile, if it has one.
core::Value::Map describe_observer(const SubjectObserver& observer, const World& world);

}  // namespace fieldloom::optics::schedule
