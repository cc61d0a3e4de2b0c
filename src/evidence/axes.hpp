#pragma once

#include <glm/vec3.hpp>

namespace fieldloom::evidence {

/// In users' files Z is up, and in the engine Y is. This is the quarter turn about X from one to the other.
inline glm::vec3 to_engine(glm::vec3 z_up) {
    return {z_up.x, z_up.z, -z_up.y};
}

inline glm::vec3 size_to_engine(glm::vec3 z_up) {
    return {z_up.x, z_up.z, z_up.y};
}

}  // namespace fieldloom::evidence
