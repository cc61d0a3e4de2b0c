#pragma once

#include "fieldloom/sdk/client.hpp"

namespace fieldloom::aquarium {

/// In the order of the constants in shaders/shapes.glsl.
enum class Species { fish, ray, jelly, drop, rock, anemone, kelp };

/// A `body/NAME` document.
struct Body {
    Species species = Species::fish;  ///< Also for a name that is not known.
    glm::vec3 home{0};
    glm::vec3 color{1};
    float size = 1;
    float speed = 1;
    float roam = 1;  ///< How far from home it swims.
    float glow = 1;
    double pitch_hz = 220;
    float seed = 0;  ///< From 0 to 1, by its name.

    static core::Schema schema();
    static Body read(std::string_view key, const core::Value& document);
};

/// Fills a fresh aquarium.
void stock(core::Documents& documents);

/// The body's claim, but for its id and resource, when it has swum for `swum_s` seconds at full speed and its voice
/// is at `signal`.
evidence::Claim claim_of(const Body& body, double swum_s, float signal);

}  // namespace fieldloom::aquarium
