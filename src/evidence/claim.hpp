#pragma once

#include <array>
#include <cstdint>
#include <glm/vec3.hpp>
#include <glm/vec4.hpp>
#include <optional>

#include "fieldloom/evidence/resource.hpp"

namespace fieldloom::evidence {

/// Whom something is for. The values are bits, so that a view can accept several.
enum class Purpose : std::uint8_t { production = 1, calibration = 2, debug = 4 };

struct PurposeFilter {
    std::uint8_t bits = static_cast<std::uint8_t>(Purpose::production);

    bool accepts(Purpose purpose) const { return (bits & static_cast<std::uint8_t>(purpose)) != 0; }
};

/// Says what a rolling texture means, and nothing of how it looks: amplitudes over rising frequency, a lane
/// for each sensor. The frame's observations of that resource are its sources.
struct SpectrumIntent {
    Key id;
    Key resource;
    Purpose purpose = Purpose::production;
    double lowest_hz = 0;  ///< The centres of the first and the last bin.
    double highest_hz = 0;
    double age_step_s = 0;
};

/// Says that a texture is what a camera saw, finished for display. The frame's observation of it names the camera.
struct CameraIntent {
    Key id;
    Key resource;
    Purpose purpose = Purpose::production;
};

enum class Encoding {
    tube,      ///< A curve for each age and lane: bins along X, value along Y, age along -Z.
    label,     ///< The coverage of some text, pinned to a point and shown texel for pixel.
    camera,    ///< A finished picture, behind all else and as large as fits the view. It has no place in the world.
    distance,  ///< A body whose surface a shader's signed distance gives. Those that share a shader blend.
    grid,  ///< A disc of lines, level and as wide as the box. Each row of the texture is a spacing and its strength.
};

/// Lanes fill the claim's box in shelves, left to right and then top to bottom.
struct TubeSettings {
    std::uint32_t lanes_across = 1;
    float lane_gap = 0;     ///< Between neighbours on a shelf, in world units.
    float shelf_gap = 0;    ///< Between shelves.
    float radius = 0.005F;  ///< Of an average tube; loud and new ones are thicker.
    float full_scale = 1;   ///< Values near this, and all above, bend softly towards the top of a lane.
    float power = 1;        ///< Height grows as the value to this power.
    float emission = 1;
};

/// The claim's box turns with the body, and nothing outside it is drawn. All but `texture` reach the shader as a Body.
struct DistanceSettings {
    glm::vec4 rotation{0, 0, 0, 1};  ///< A unit quaternion, with the real part last.
    float blend = 0;                 ///< Two bodies merge from the smaller of their distances.
    int shape = 0;                   ///< This and `values` mean whatever the shader makes of them.
    std::array<float, 8> values{};
    Key texture;  ///< A texture2d. A shader gets one: that of its first claim, by id, that names any.
};

/// "This resource, read in this way, is here." Its id stays the same from frame to frame.
struct Claim {
    Key id;
    Key resource;
    Encoding encoding = Encoding::tube;
    Purpose purpose = Purpose::production;
    glm::vec3 center{0};
    glm::vec3 size{1};
    glm::vec3 color{1};  ///< Linear BT.709. Tubes take theirs from the blackbody ramp and are tinted by this.
    std::optional<TubeSettings> tube;
    DistanceSettings distance;
};

/// Tells a claim's pixels from all others. It depends on the id alone, so it survives frames, reordering and a
/// change of lowering. This is 32-bit FNV-1a.
constexpr std::uint32_t field_id(Key claim_id) {
    std::uint32_t hash = 2166136261U;
    for (const char letter : claim_id) hash = (hash ^ static_cast<std::uint8_t>(letter)) * 16777619U;
    return hash;
}

}  // namespace fieldloom::evidence
