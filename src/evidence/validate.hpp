#pragma once

#include <optional>
#include <string_view>

#include "fieldloom/evidence/intent.hpp"

namespace fieldloom::evidence {

/// Why a claim is wrong in itself. Unlike a deferral, no later resource can put it right.
enum class Rejection {
    id_missing,
    id_duplicated,
    placement_invalid,
    tube_settings_misplaced,
    tube_settings_invalid,
    tube_resource_mismatched,
    distance_settings_invalid,
    field_settings_invalid,
    material_invalid,
    intent_mismatched,
};

std::string_view name_of(Rejection rejection);

/// `intent` is the one that the claim names, or null if the frame has not exactly one. The planner finds
/// duplicated ids.
std::optional<Rejection> validate(const Claim& claim, const SurfaceIntent* intent = nullptr);

/// Whether the extent and stride are possible for the kind, and the payload or the shared memory fills them.
bool is_well_formed(const Resource& resource);

}  // namespace fieldloom::evidence
