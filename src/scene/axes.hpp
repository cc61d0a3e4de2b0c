#pragma once

#include <glm/vec3.hpp>
#include <vector>

#include "fieldloom/evidence/resource.hpp"

namespace fieldloom::scene {

/// In a scene file Z is up, and in the engine Y is. This is the quarter turn about X from one to the other.
inline glm::vec3 to_engine(glm::vec3 in_file) {
    return {in_file.x, in_file.z, -in_file.y};
}

inline glm::vec3 size_to_engine(glm::vec3 in_file) {
    return {in_file.x, in_file.z, in_file.y};
}

inline glm::vec3 as_vector(const std::vector<double>& numbers) {
    return {numbers.at(0), numbers.at(1), numbers.at(2)};
}

}  // namespace fieldloom::scene
