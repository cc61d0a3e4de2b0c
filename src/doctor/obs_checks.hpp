#pragma once

#include <vector>

#include "fieldloom/doctor/finding.hpp"

namespace fieldloom::doctor {

/// Looks at the user's OBS, without starting it, and at the plugin. With `install` it first puts the plugin where OBS
/// looks, and throws core::Failure if it cannot.
std::vector<Finding> check_obs(bool install);

}  // namespace fieldloom::doctor
