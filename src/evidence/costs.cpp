#include "fieldloom/evidence/costs.hpp"

#include <algorithm>

#include "fieldloom/evidence/plan.hpp"

namespace fieldloom::evidence {
namespace {

constexpr double shortest_ms = 1e-6;  // Keeps the ratios of times finite.

void scale(ClaimCost& cost, double factor) {
    for (ClaimCost::Way& way : cost.ways) way.ms *= factor;
}

void note_drawn(ClaimCost& cost, const Packet& packet, double ms) {
    if (!cost.is_drawn || cost.last.offer != packet.offer || cost.last.coarseness != packet.coarseness) {
        cost.last = {packet.offer, packet.coarseness};
        cost.recent = {};
        cost.is_drawn = true;
    }
    const RecentTime before = cost.recent;
    cost.recent.add(ms);
    if (before.is_settled()) {
        scale(cost, cost.recent.ms() / before.ms());
    } else if (cost.recent.is_settled()) {
        std::erase_if(cost.ways, [&](const ClaimCost::Way& way) {
            return way.offer == packet.offer && way.coarseness == packet.coarseness;
        });
        cost.ways.push_back({packet.offer, packet.coarseness, cost.recent.ms()});
    }
}

}  // namespace

void RecentTime::add(double ms) {
    samples_[count_++ % samples_.size()] = std::max(shortest_ms, ms);
    auto sorted = samples_;
    const auto known = static_cast<std::ptrdiff_t>(std::min<std::uint64_t>(count_, sorted.size()));
    std::nth_element(sorted.begin(), sorted.begin() + (known - 1) / 2, sorted.begin() + known);
    median_ms_ = sorted[static_cast<std::size_t>((known - 1) / 2)];
}

std::optional<double> ClaimCost::measured_ms(std::uint32_t offer, std::uint32_t coarseness) const {
    for (const Way& way : ways) {
        if (way.offer == offer && way.coarseness == coarseness) return way.ms;
    }
    return std::nullopt;
}

void Costs::note(const Frame& frame, const Plan& plan, std::span<const double> packet_ms, double overhead_ms) {
    ++frames_;
    const auto stated = [&](std::uint32_t claim) -> ClaimCost& {
        ClaimCost& cost = claims_[std::hash<Key>{}(frame.claims[claim].id)];
        cost.stated_in = frames_;
        return cost;
    };
    for (std::size_t index = 0; index < plan.packets.size(); ++index) {
        note_drawn(stated(plan.packets[index].claim), plan.packets[index], packet_ms[index]);
    }

    // What is not drawn cannot be timed. The overhead tells when the view has shrunk or the device has been freed.
    const RecentTime before = overhead_;
    overhead_.add(overhead_ms);
    for (const auto& deferred : plan.deferred) {
        if (deferred.reason != Deferral::over_budget) continue;
        ClaimCost& cost = stated(deferred.claim);
        cost.is_drawn = false;
        if (before.is_settled()) scale(cost, overhead_.ms() / before.ms());
    }
    std::erase_if(claims_, [&](const auto& entry) { return entry.second.stated_in != frames_; });
}

const ClaimCost* Costs::find(Key claim_id) const {
    const auto found = claims_.find(std::hash<Key>{}(claim_id));
    return found == claims_.end() ? nullptr : &found->second;
}

}  // namespace fieldloom::evidence
