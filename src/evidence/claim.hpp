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

enum class Encoding {
    tube,      ///< A curve for each age and lane: bins along X, value along Y, age along -Z.
    label,     ///< The coverage of some text, pinned to a point and shown texel for pixel.
    camera,    ///< A finished picture, behind all else and as large as fits the view. It has no place in the world.
    distance,  ///< A body whose surface a shader's signed distance gives. Those that share a shader blend.
    grid,     ///< A disc of lines, level and as wide as the box. Each row of the texture is a spacing and its strength.
    mesh,     ///< An imported mesh's triangles, or a sheet through each lane of a rolling texture.
    splat,    ///< A buffer's splats, or one for each sample of a rolling texture.
    height,   ///< Ground whose height, from the box's floor to its top, a surface page gives.
    outline,  ///< A shape as thick as the box, where a surface page's signed distance, in page widths, is negative.
    image,    ///< A surface page or texture as the colour of a level sheet through the box's centre.
    density,  ///< A volume of cloud that scatters light and may glow.
    extinction,  ///< A volume that only absorbs, letting through what its colour says.
    level_set,   ///< A body where a volume's signed distance, in volume widths, is negative.
    bounds,      ///< The edges of the claim's box, over the finished picture. It takes any resource.
    compute,     ///< Whatever a client's own shader draws. It gets the distance settings' values, and their texture as
                 ///< data.
    medium,      ///< A region that bends light, or a portal. See optics/look/live.hpp for its resources.
    lensed,      ///< An object or a sky, seen through the media that share its resource.
};

constexpr bool is_curved(Encoding encoding) {
    return encoding == Encoding::medium || encoding == Encoding::lensed;
}

/// How a claim answers light, whatever draws it.
struct Material {
    float roughness = 0.6F;
    float metallic = 0;
    float emission = 0;  ///< How many times its colour it gives off. Tubes have their own.
    float opacity = 1;
    /// Textures of any pixel format, whose colours multiply the claim's. Without them the claim is deferred.
    Key ramp;     ///< Looked up from left to right by the value, from 0 to 1. For tubes it replaces the blackbody.
    Key texture;  ///< Laid on by a mesh's UVs, or over a page from above.
};

/// How the numbers of a height page or a volume are read. Values are scaled so that `low` is 0 and `high` is 1.
struct FieldSettings {
    float low = 0;
    float high = 1;
    float optical_depth = 8;  ///< Of a path as long as the box is wide, through a value of 1.
};

constexpr std::uint32_t most_subdivisions = 64;

/// Lanes fill the claim's box in shelves, left to right and then top to bottom.
struct TubeSettings {
    std::uint32_t lanes_across = 1;
    float lane_gap = 0;     ///< Between neighbours on a shelf, in world units.
    float shelf_gap = 0;    ///< Between shelves.
    float radius = 0.005F;  ///< Of an average tube; loud and new ones are thicker.
    float full_scale = 1;   ///< Values near this, and all above, bend softly towards the top of a lane.
    float power = 1;        ///< Height grows as the value to this power.
    float emission = 1;
    bool waveform = false;           ///< Values are signed, and 0 lies half way up a lane.
    std::uint32_t first_lane = 0;    ///< Of the resource. A lane keeps its identity whichever others are shown.
    std::uint32_t lanes = 0;         ///< How many to show, or 0 for all the rest.
    std::uint32_t subdivisions = 0;  ///< Segments from bin to bin, or 0 for enough to hide the joints.
    Key resource;                    ///< What these settings were made for. If given, it must be the claim's.
};

/// Nothing outside the claim's box is drawn. All but `texture` reach the shader as a Body.
struct DistanceSettings {
    float blend = 0;  ///< Two bodies merge from the smaller of their distances.
    int shape = 0;    ///< This and `values` mean whatever the shader makes of them.
    std::array<float, 8> values{};
    Key texture;  ///< A texture2d. A shader gets one: that of its first claim, by id, that names any.
};

/// "This resource, read in this way, is here." Its id stays the same from frame to frame. Y is up.
struct Claim {
    Key id;
    Key resource;
    Encoding encoding = Encoding::tube;
    Purpose purpose = Purpose::production;
    glm::vec3 center{0};
    glm::vec3 size{1};
    glm::vec4 rotation{0, 0, 0, 1};  ///< Of the box about its centre: a unit quaternion, with the real part last.
    glm::vec3 color{1};  ///< Linear BT.709. Tubes take theirs from the blackbody ramp and are tinted by this.
    std::optional<TubeSettings> tube;
    DistanceSettings distance;
    FieldSettings field;
    Material material;
    Key intent;    ///< The surface intent that it shows, if any. That one's purpose, support and budget bind it.
    Key lowering;  ///< The one to use, by name. If empty, the planner chooses.
};

/// Tells a claim's pixels from all others. It depends on the id alone, so it survives frames, reordering and a
/// change of lowering. This is 32-bit FNV-1a.
constexpr std::uint32_t field_id(Key claim_id) {
    std::uint32_t hash = 2166136261U;
    for (const char letter : claim_id) hash = (hash ^ static_cast<std::uint8_t>(letter)) * 16777619U;
    return hash;
}

}  // namespace fieldloom::evidence
