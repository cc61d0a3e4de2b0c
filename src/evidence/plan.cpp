#include "fieldloom/evidence/plan.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace fieldloom::evidence {
namespace {

template <class Item>
void index_by(Key Item::*key, const std::vector<Item>& items, KeyIndex& index) {
    index.reset(items.size());
    for (std::uint32_t item = 0; item < items.size(); ++item) index.add(items[item].*key, item);
}

bool fits_device(const Resource& resource, Capacity capacity) {
    const std::uint64_t bytes = resource.slice_bytes() * resource.extent.depth;
    return bytes <= capacity.bytes && bytes / view_texel_bytes(resource.format) <= capacity.texels &&
           resource.indices.size_bytes() <= capacity.bytes && resource.indices.size() <= capacity.texels;
}

bool is_picture(const Resource& resource, Capacity capacity) {
    const Extent size = resource.picture_size();
    return (resource.kind == ResourceKind::texture2d || resource.kind == ResourceKind::surface_page) &&
           pixel_formats.contains(resource.format) && std::max(size.width, size.height) <= capacity.picture_side;
}

/// Lowerings read numbers from packed buffers, and another's memory cannot be packed without a copy.
bool has_readable_numbers(const Resource& resource) {
    return resource.residency != Residency::shared_gpu || (resource.handle.kind == NativeHandle::Kind::buffer_fd &&
                                                           resource.row_bytes() == resource.packed_row_bytes());
}

bool fits(const Offer& offer, const Claim& claim, const Resource& resource) {
    return offer.encoding == claim.encoding && offer.kind == resource.kind && offer.formats.contains(resource.format) &&
           offer.access <= resource.access && (claim.lowering.empty() || claim.lowering == offer.lowering);
}

bool has_room(Workspace workspace, Extent ring, std::uint32_t lanes, Capacity capacity) {
    constexpr std::uint32_t most_groups = 65535;  // Along either side of a dispatch, on any device.
    if (workspace.a_sample == 0) return true;
    return ring.depth <= most_groups && ring.width <= 64 * most_groups &&
           std::uint64_t{workspace.a_sample} * ring.width * lanes * ring.depth <= capacity.bytes &&
           workspace.an_age_and_tile * capacity.tiles * ring.depth <= capacity.bytes;
}

/// Those of the lanes that a claim asks for that its resource has.
std::uint32_t lanes_wanted(const Claim& claim, const Resource& resource) {
    if (resource.kind != ResourceKind::rolling_texture) return 0;
    const std::uint32_t height = resource.extent.height;
    if (!claim.tube) return height;
    const std::uint32_t rest = height - std::min(claim.tube->first_lane, height);
    return claim.tube->lanes == 0 ? rest : std::min(claim.tube->lanes, rest);
}

}  // namespace

std::string_view name_of(Deferral deferral) {
    constexpr std::array names{"resource_missing",  "resource_duplicated",   "resource_expired",
                               "resource_cpu_only", "resource_incompatible", "over_budget"};
    return names.at(static_cast<std::size_t>(deferral));
}

void Planner::index(const Frame& frame) {
    index_by(&Resource::key, frame.resources, resources_);
    index_by(&Claim::id, frame.claims, claims_);
    index_by(&SurfaceIntent::id, frame.intents, intents_);
    index_by(&Observation::sensor, frame.observations, sensors_);
    is_supported_.clear();
    for (const SurfaceIntent& intent : frame.intents) {
        const auto was_observed = [&](Key sensor) { return sensors_.find(sensor).count > 0; };
        is_supported_.push_back(intent.support == Support::held || std::ranges::any_of(intent.sources, was_observed));
    }
}

std::optional<Deferral> Planner::check_declared(const Frame& frame, Key key) const {
    const KeyIndex::Entry& declared = resources_.find(key);
    if (declared.count == 0) return Deferral::resource_missing;
    if (declared.count > 1) return Deferral::resource_duplicated;
    const Resource& resource = frame.resources[declared.item];
    if (!resource.valid.contains(frame.time_s)) return Deferral::resource_expired;
    if (resource.residency == Residency::cpu) return Deferral::resource_cpu_only;
    if (!is_well_formed(resource)) return Deferral::resource_incompatible;
    return std::nullopt;
}

std::optional<Deferral> Planner::check_resources(const Frame& frame, const Claim& claim, Capacity capacity) const {
    const auto check = [&](Key key, bool as_colors) -> std::optional<Deferral> {
        if (const auto deferral = check_declared(frame, key)) return deferral;
        const Resource& resource = frame.resources[resources_.find(key).item];
        const bool is_readable = as_colors ? is_picture(resource, capacity) : has_readable_numbers(resource);
        if (!is_readable || !fits_device(resource, capacity)) return Deferral::resource_incompatible;
        return std::nullopt;
    };
    std::optional<Deferral> deferral = check(claim.resource, claim.encoding == Encoding::image);
    for (const Key key : {claim.material.ramp, claim.material.texture}) {
        if (!deferral && !key.empty()) deferral = check(key, true);
    }
    const Key data = claim.distance.texture;
    const bool reads_data = is_curved(claim.encoding) || (claim.encoding == Encoding::compute && !data.empty());
    return !deferral && reads_data ? check(data, false) : deferral;
}

std::variant<Packet, Deferral> Planner::request(const Frame& frame, std::uint32_t index, const SurfaceIntent* intent,
                                                std::span<const Offer> offers, const Terms& terms) {
    const Claim& claim = frame.claims[index];
    if (const auto deferral = check_resources(frame, claim, terms.capacity)) return *deferral;
    if (intent != nullptr && !is_supported_[intents_.find(intent->id).item]) return Deferral::resource_expired;

    Packet packet{.claim = index, .resource = resources_.find(claim.resource).item};
    const Resource& resource = frame.resources[packet.resource];
    if (resource.kind == ResourceKind::rolling_texture) {
        const Budget& budget = terms.budget;
        packet.first_lane = claim.tube ? claim.tube->first_lane : 0;
        packet.lanes = std::min(lanes_wanted(claim, resource), budget.lanes == 0 ? UINT32_MAX : budget.lanes);
        packet.subdivisions =
            claim.tube && claim.tube->subdivisions != 0 ? claim.tube->subdivisions : budget.subdivisions;
        if (packet.lanes == 0) return Deferral::resource_incompatible;
    }
    fitting_.clear();
    for (std::uint32_t offer = 0; offer < offers.size(); ++offer) {
        if (!fits(offers[offer], claim, resource)) continue;
        if (has_room(offers[offer].workspace, resource.extent, packet.lanes, terms.capacity)) {
            fitting_.push_back(offer);
        } else if (fitting_.empty()) {
            break;  // Only a budget may put another look in place of the one that was asked for.
        }
    }
    if (fitting_.empty()) return Deferral::resource_incompatible;
    packet.offer = fitting_.front();
    // Curved claims are traced as one, so leaving some out would save nothing.
    const bool has_price = terms.costs != nullptr && !is_curved(claim.encoding);
    bargain_.add(claim.id, fitting_, offers, has_price ? terms.costs->find(claim.id) : nullptr,
                 intent != nullptr ? intent->update_budget_ms : INFINITY);
    return packet;
}

void Planner::dispatch(const Frame& frame, Packet packet, const Bargain::Way& way) {
    const bool lacks_lanes = packet.lanes < lanes_wanted(frame.claims[packet.claim], frame.resources[packet.resource]);
    if (lacks_lanes || way.offer != packet.offer || way.coarseness > 0) ++plan_.counts.truncated;
    packet.offer = way.offer;
    packet.coarseness = way.coarseness;
    plan_.packets.push_back(packet);
}

const Plan& Planner::plan(const Frame& frame, std::span<const Offer> offers, const Terms& terms) {
    index(frame);
    plan_.packets.clear();
    plan_.deferred.clear();
    plan_.rejected.clear();
    plan_.counts = {};
    requests_.clear();
    bargain_.restart();

    for (std::uint32_t index = 0; index < frame.claims.size(); ++index) {
        const Claim& claim = frame.claims[index];
        const KeyIndex::Entry& named = intents_.find(claim.intent);
        const SurfaceIntent* intent = !claim.intent.empty() && named.count == 1 ? &frame.intents[named.item] : nullptr;
        if (!terms.filter.accepts(claim.purpose) || (intent && !terms.filter.accepts(intent->purpose))) continue;
        std::optional<Rejection> rejection = validate(claim, intent);
        if (!rejection && claims_.find(claim.id).count > 1) rejection = Rejection::id_duplicated;
        if (rejection) {
            plan_.rejected.push_back({index, *rejection});
        } else {
            requests_.push_back({index, request(frame, index, intent, offers, terms)});
        }
    }

    bargain_.settle(terms.budget.frame_ms, terms.costs != nullptr ? terms.costs->overhead_ms() : 0);
    std::size_t bargained = 0;
    for (const auto& [claim, outcome] : requests_) {
        if (const auto* deferral = std::get_if<Deferral>(&outcome)) {
            plan_.deferred.push_back({claim, *deferral});
        } else if (const auto way = bargain_.way_of(bargained++)) {
            dispatch(frame, std::get<Packet>(outcome), *way);
        } else {
            plan_.deferred.push_back({claim, Deferral::over_budget});
        }
    }
    plan_.counts.dispatched = plan_.packets.size();
    plan_.counts.invalid = plan_.rejected.size();
    plan_.counts.requested = requests_.size() + plan_.rejected.size();
    return plan_;
}

}  // namespace fieldloom::evidence
