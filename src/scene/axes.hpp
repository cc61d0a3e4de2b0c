#pragma once

#include <glm/vec3.hpp>
#include <vector>

#include "fieldloom/evidence/axes.hpp"
#include "fieldloom/evidence/resource.hpp"

namespace fieldloom::scene {

using evidence::size_to_engine;
using evidence::to_engine;

inline glm::vec3 as_vector(const std::vector<double>& numbers) {
    return {numbers.at(0), numbers.at(1), numbers.at(2)};
}

}  // namespace fieldloom::scene
