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
           is_zero_or_more(tube.emission) && tube.subdivisions <= most_subdivisions;
}

bool is_valid(const DistanceSettings& distance) {
    return is_zero_or_more(distance.blend) &&
           std::ranges::all_of(distance.values, [](float value) { return std::isfinite(value); });
}

bool is_valid(const FieldSettings& field) {
    return is_positive(std::abs(field.high - field.low)) && is_zero_or_more(field.optical_depth);
}

bool is_valid(const Material& material) {
    const auto is_share = [](float value) { return value >= 0 && value <= 1; };
    return is_share(material.roughness) && is_share(material.metallic) && is_share(material.opacity) &&
           is_zero_or_more(material.emission);
}

bool is_placed(const Claim& claim) {
    return is_finite(claim.center) && is_positive(claim.size.x) && is_positive(claim.size.y) &&
           is_positive(claim.size.z) && std::abs(glm::length(claim.rotation) - 1) < 0.01F;
}

bool has_possible_layout(const Resource& resource) {
    using enum ResourceKind;
    const auto [width, height, depth] = resource.extent;
    const bool is_list = resource.kind == structured_buffer || resource.kind == mesh;
    const bool is_deep = resource.kind == rolling_texture || resource.kind == volume;
    if (width == 0 || height == 0 || depth == 0 || (is_list && height > 1) || (!is_deep && depth > 1)) return false;
    if (resource.format == Format::nv12 && (width | height) % 2 != 0) return false;
    // In floating point, so that no later product of these can overflow.
    if (static_cast<double>(resource.row_bytes()) * height * depth > 1e15 || width > INT32_MAX) return false;
    return resource.row_bytes() >= resource.packed_row_bytes() &&
           resource.row_bytes() % view_texel_bytes(resource.format) == 0;
}

bool has_possible_geometry(const Resource& resource) {
    if (resource.kind == ResourceKind::mesh && (resource.indices.empty() || resource.indices.size() % 3 != 0)) {
        return false;
    }
    const glm::vec3 size = resource.bounds.high - resource.bounds.low;
    return is_positive(size.x) && is_positive(size.y) && is_positive(size.z);
}

bool is_filled(const Resource& resource) {
    const std::size_t whole = resource.slice_bytes() * resource.extent.depth;
    if (resource.residency == Residency::shared_gpu) {
        const NativeHandle& handle = resource.handle;
        const bool is_color = resource.format == Format::rgba8 || resource.format == Format::bgra8;
        return handle.kind != NativeHandle::Kind::none && handle.descriptor >= 0 && handle.allocation_bytes >= whole &&
               (handle.kind == NativeHandle::Kind::buffer_fd || is_color);
    }
    const std::size_t given = resource.payload.size();
    if (resource.kind != ResourceKind::rolling_texture) return given == whole;
    return given > 0 && given <= whole && given % resource.slice_bytes() == 0;
}

}  // namespace

std::string_view name_of(Rejection rejection) {
    constexpr std::array names{"id_missing",
                               "id_duplicated",
                               "placement_invalid",
                               "tube_settings_misplaced",
                               "tube_settings_invalid",
                               "tube_resource_mismatched",
                               "distance_settings_invalid",
                               "field_settings_invalid",
                               "material_invalid",
                               "intent_mismatched"};
    return names.at(static_cast<std::size_t>(rejection));
}

std::optional<Rejection> validate(const Claim& claim, const SurfaceIntent* intent) {
    if (claim.id.empty()) return Rejection::id_missing;
    if (!is_placed(claim)) return Rejection::placement_invalid;
    if (claim.tube) {
        if (claim.encoding != Encoding::tube) return Rejection::tube_settings_misplaced;
        if (!is_valid(*claim.tube)) return Rejection::tube_settings_invalid;
        const Key made_for = claim.tube->resource;
        if (!made_for.empty() && made_for != claim.resource) return Rejection::tube_resource_mismatched;
    }
    if (!is_valid(claim.distance)) return Rejection::distance_settings_invalid;
    if (!is_valid(claim.field)) return Rejection::field_settings_invalid;
    if (!is_finite(claim.color) || !is_valid(claim.material)) return Rejection::material_invalid;
    if (!claim.intent.empty() && (intent == nullptr || intent->resource != claim.resource)) {
        return Rejection::intent_mismatched;
    }
    return std::nullopt;
}

bool is_well_formed(const Resource& resource) {
    return has_possible_layout(resource) && has_possible_geometry(resource) && is_filled(resource);
}

}  // namespace fieldloom::evidence
