#include "fieldloom/evidence/plan.hpp"

#include <algorithm>
#include <array>
#include <variant>

namespace fieldloom::evidence {
namespace {

template <class Item>
void index_by(Key Item::*key, const std::vector<Item>& items, KeyIndex& index) {
    index.reset(items.size());
    for (std::uint32_t item = 0; item < items.size(); ++item) index.add(items[item].*key, item);
}

std::variant<Packet, Deferral> lower(const Frame& frame, std::uint32_t claim, const KeyIndex& resources,
                                     std::span<const Offer> offers) {
    const KeyIndex::Entry& declared = resources.find(frame.claims[claim].resource);
    if (declared.count == 0) return Deferral::resource_missing;
    if (declared.count > 1) return Deferral::resource_duplicated;
    const Resource& resource = frame.resources[declared.item];
    if (!resource.valid.contains(frame.time_s)) return Deferral::resource_expired;
    if (resource.residency == Residency::cpu) return Deferral::resource_cpu_only;
    const auto chosen = std::ranges::find_if(offers, [&](const Offer& offer) {
        return offer.encoding == frame.claims[claim].encoding && offer.kind == resource.kind &&
               offer.format == resource.format;
    });
    if (chosen == offers.end() || !is_well_formed(resource)) return Deferral::resource_incompatible;
    return Packet{claim, declared.item, static_cast<std::uint32_t>(chosen - offers.begin())};
}

}  // namespace

std::string_view name_of(Deferral deferral) {
    constexpr std::array names{"resource_missing", "resource_duplicated", "resource_expired", "resource_cpu_only",
                               "resource_incompatible"};
    return names.at(static_cast<std::size_t>(deferral));
}

const Plan& Planner::plan(const Frame& frame, PurposeFilter filter, std::span<const Offer> offers) {
    index_by(&Resource::key, frame.resources, resources_);
    index_by(&Claim::id, frame.claims, claims_);
    plan_.packets.clear();
    plan_.deferred.clear();
    plan_.rejected.clear();

    for (std::uint32_t index = 0; index < frame.claims.size(); ++index) {
        const Claim& claim = frame.claims[index];
        if (!filter.accepts(claim.purpose)) continue;
        std::optional<Rejection> rejection = validate(claim);
        if (!rejection && claims_.find(claim.id).count > 1) rejection = Rejection::id_duplicated;
        if (rejection) {
            plan_.rejected.push_back({index, *rejection});
            continue;
        }
        const auto lowered = lower(frame, index, resources_, offers);
        if (const auto* packet = std::get_if<Packet>(&lowered)) {
            plan_.packets.push_back(*packet);
        } else {
            plan_.deferred.push_back({index, std::get<Deferral>(lowered)});
        }
    }
    return plan_;
}

}  // namespace fieldloom::evidence
