#include "fieldloom/evidence/validate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <glm/geometric.hpp>

namespace fieldloom::evidence {
namespace {

bool is_finite(glm::vec3 vector) {
    return std::isfinite(vector.x) && std::isfinite(vector.y) && std::isfinite(vector.z);
}

bool is_positive(float value) {
    return std::isfinite(value) && value > 0;
}

bool is_zero_or_more(float value) {
    return std::isfinite(value) && value >= 0;
}

bool is_valid(const TubeSettings& tube) {
    return tube.lanes_across > 0 && is_zero_or_more(tube.lane_gap) && is_zero_or_more(tube.shelf_gap) &&
           is_positive(tube.radius) && is_positive(tube.full_scale) && is_positive(tube.power) &&
           is_zero_or_more(tube.emission);
}

bool is_valid(const DistanceSettings& distance) {
    return std::abs(glm::length(distance.rotation) - 1) < 0.01F && is_zero_or_more(distance.blend) &&
           std::ranges::all_of(distance.values, [](float value) { return std::isfinite(value); });
}

}  // namespace

std::string_view name_of(Rejection rejection) {
    constexpr std::array names{"id_missing",
                               "id_duplicated",
                               "placement_invalid",
                               "tube_settings_misplaced",
                               "tube_settings_invalid",
                               "distance_settings_invalid"};
    return names.at(static_cast<std::size_t>(rejection));
}

std::optional<Rejection> validate(const Claim& claim) {
    if (claim.id.empty()) return Rejection::id_missing;
    const bool has_volume = is_positive(claim.size.x) && is_positive(claim.size.y) && is_positive(claim.size.z);
    if (!is_finite(claim.center) || !has_volume) return Rejection::placement_invalid;
    if (claim.tube && claim.encoding != Encoding::tube) return Rejection::tube_settings_misplaced;
    if (claim.tube && !is_valid(*claim.tube)) return Rejection::tube_settings_invalid;
    if (!is_valid(claim.distance)) return Rejection::distance_settings_invalid;
    return std::nullopt;
}

bool is_well_formed(const Resource& resource) {
    const std::uint32_t depth = resource.extent.depth;
    const bool depth_fits = resource.kind == ResourceKind::rolling_texture ? depth > 0 : depth == 1;
    if (resource.format == Format::nv12 && (resource.extent.width | resource.extent.height) % 2 != 0) return false;
    return depth_fits && !resource.payload.empty() && resource.payload.size() == resource.slice_bytes();
}

}  // namespace fieldloom::evidence
