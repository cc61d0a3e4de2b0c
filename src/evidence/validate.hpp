#pragma once

#include <optional>
#include <string_view>

#include "fieldloom/evidence/claim.hpp"

namespace fieldloom::evidence {

/// Why a claim is wrong in itself. Unlike a deferral, no later resource can put it right.
enum class Rejection {
    id_missing,
    id_duplicated,
    placement_invalid,
    tube_settings_misplaced,
    tube_settings_invalid,
    distance_settings_invalid
};

std::string_view name_of(Rejection rejection);

/// Looks at the claim alone; the planner finds duplicated ids.
std::optional<Rejection> validate(const Claim& claim);

/// Whether the extent is possible for the kind, and the payload fills it exactly.
bool is_well_formed(const Resource& resource);

}  // namespace fieldloom::evidence
