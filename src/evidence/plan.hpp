#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "fieldloom/evidence/frame.hpp"
#include "fieldloom/evidence/key_index.hpp"
#include "fieldloom/evidence/validate.hpp"

namespace fieldloom::evidence {

/// Why a sound claim is not drawn in this frame.
enum class Deferral {
    resource_missing,
    resource_duplicated,
    resource_expired,
    resource_cpu_only,
    resource_incompatible
};

std::string_view name_of(Deferral deferral);

/// What one lowering can draw.
struct Offer {
    std::string_view lowering;
    Encoding encoding = Encoding::tube;
    ResourceKind kind = ResourceKind::texture2d;
    Format format = Format::float32;
};

/// One claim and the way to draw it, as positions in the frame's lists and among the offers.
struct Packet {
    std::uint32_t claim = 0;
    std::uint32_t resource = 0;
    std::uint32_t offer = 0;
};

template <class Reason>
struct Refusal {
    std::uint32_t claim = 0;
    Reason reason{};
};

/// Every claim that the view's filter accepts stands in exactly one list, in the frame's order.
struct Plan {
    std::vector<Packet> packets;
    std::vector<Refusal<Deferral>> deferred;
    std::vector<Refusal<Rejection>> rejected;
};

/// Chooses the first offer that fits each claim, in time linear in the claims and resources. It touches no GPU,
/// and keeps nothing between calls but storage.
class Planner {
public:
    /// The result lasts until the next call.
    const Plan& plan(const Frame& frame, PurposeFilter filter, std::span<const Offer> offers);

private:
    KeyIndex resources_;
    KeyIndex claims_;
    Plan plan_;
};

}  // namespace fieldloom::evidence
