#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "fieldloom/evidence/bargain.hpp"
#include "fieldloom/evidence/frame.hpp"
#include "fieldloom/evidence/key_index.hpp"
#include "fieldloom/evidence/packet.hpp"
#include "fieldloom/evidence/validate.hpp"

namespace fieldloom::evidence {

/// Why a sound claim is not drawn in this frame.
enum class Deferral {
    resource_missing,
    resource_duplicated,
    resource_expired,
    resource_cpu_only,
    resource_incompatible,
    over_budget,
};

std::string_view name_of(Deferral deferral);

/// What the user allows one view.
struct Budget {
    double frame_ms = std::numeric_limits<double>::infinity();  ///< Of GPU time.
    std::uint32_t lanes = 0;                                    ///< The most that a claim shows, or 0 for all.
    std::uint32_t subdivisions = 0;  ///< For tubes that set none themselves, or 0 for enough to hide the joints.
};

/// The largest resource that a device takes. A larger one is incompatible.
struct Capacity {
    std::uint64_t bytes = std::uint64_t{1} << 32U;
    std::uint64_t texels = std::uint64_t{1} << 32U;  ///< A vertex is three, and a splat two.
    std::uint32_t picture_side = UINT32_MAX;         ///< Of one that is read as colours.
    std::uint64_t tiles = 0;                         ///< Of 8 by 8 pixels, in the view.
};

/// All that a plan depends on, besides the frame and the offers.
struct Terms {
    PurposeFilter filter;
    Budget budget;
    Capacity capacity;
    const Costs* costs = nullptr;  ///< Without them, everything is taken to fit the budget.
};

template <class Reason>
struct Refusal {
    std::uint32_t claim = 0;
    Reason reason{};
};

/// Of claims. Those requested but neither dispatched nor invalid were deferred.
struct Counts {
    std::uint64_t requested = 0;
    std::uint64_t dispatched = 0;
    std::uint64_t truncated = 0;  ///< Dispatched, but more coarsely or with fewer lanes than they asked for.
    std::uint64_t invalid = 0;
};

/// Every claim that the view's filter accepts stands in exactly one list, in the frame's order.
struct Plan {
    std::vector<Packet> packets;
    std::vector<Refusal<Deferral>> deferred;
    std::vector<Refusal<Rejection>> rejected;
    Counts counts;
};

/// Chooses the best way to draw each claim that the budget allows, in time linear in the frame's lists. It touches
/// no GPU, and keeps nothing between calls but storage.
class Planner {
public:
    /// The result lasts until the next call.
    const Plan& plan(const Frame& frame, std::span<const Offer> offers, const Terms& terms);
    const Plan& plan(const Frame& frame, PurposeFilter filter, std::span<const Offer> offers) {
        return plan(frame, offers, {.filter = filter});
    }

private:
    struct Request {
        std::uint32_t claim = 0;
        std::variant<Packet, Deferral> outcome;
    };

    void index(const Frame& frame);
    std::optional<Deferral> check_declared(const Frame& frame, Key key) const;
    std::optional<Deferral> check_resources(const Frame& frame, const Claim& claim, Capacity capacity) const;
    std::variant<Packet, Deferral> request(const Frame& frame, std::uint32_t index, const SurfaceIntent* intent,
                                           std::span<const Offer> offers, const Terms& terms);
    void dispatch(const Frame& frame, Packet packet, const Bargain::Way& way);

    KeyIndex resources_;
    KeyIndex claims_;
    KeyIndex intents_;
    KeyIndex sensors_;
    std::vector<bool> is_supported_;  ///< For each intent.
    std::vector<std::uint32_t> fitting_;
    std::vector<Request> requests_;
    Bargain bargain_;
    Plan plan_;
};

}  // namespace fieldloom::evidence
