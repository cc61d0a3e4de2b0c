#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "fieldloom/optics/world.hpp"

namespace fieldloom::optics::schedule {

enum class SubjectKind { object, medium, portal };
constexpr std::array<std::string_view, 3> subject_kind_names{"object", "medium", "portal"};

/// Something that is worth probing, as a box along its own principal axes.
struct Subject {
    SubjectKind kind = SubjectKind::object;
    std::int32_t index = 0;  ///< In the world's list of its kind.
    std::string id;          ///< With the kind, it names the subject whatever its place in the list.
    glm::dvec3 center{0};
    glm::dmat3 axes{0};  ///< Each column reaches from the centre to a face. A flat thing's last is 0.
    Bounds bounds;
    std::uint64_t fingerprint = 0;  ///< Of all about it that a ray can tell.

    double radius() const;
    /// The shortest extent that is not 0.
    double thickness() const;
};

/// Objects, then media, then portals.
std::vector<Subject> subjects_of(const World& world);

enum class AnchorRole { centroid, corner, axis, boundary, throat };
constexpr std::array<std::string_view, 5> anchor_role_names{"centroid", "corner", "axis", "boundary", "throat"};

struct Anchor {
    glm::dvec3 point{0};
    AnchorRole role = AnchorRole::centroid;
};

/// At most 21. An object's lie a little inside it, so that a probe hits rather than grazes, and a round thing's corners
/// are drawn in to its surface. A black hole's boundary is taken at 1.5 times its horizon, where light can orbit.
std::vector<Anchor> anchors_of(const Subject& subject, const World& world);

}  // namespace fieldloom::optics::schedule
