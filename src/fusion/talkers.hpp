#pragma once

#include "fieldloom/fusion/ear.hpp"

namespace fieldloom::fusion {

/// Adds a talker for each voice that is still valid. A voice that agrees in place with one of the markers, which are
/// among `findings`, makes that marker a talker instead.
void add_talkers(const std::map<int, Ear::Voice>& voices, glm::dvec3 array_centre, double time_s,
                 std::vector<Finding>& findings);

}  // namespace fieldloom::fusion
