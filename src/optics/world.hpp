#pragma once

#include <cstdint>
#include <glm/mat3x3.hpp>
#include <glm/vec2.hpp>
#include <glm/vec3.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

/// What bends and stops light. The world is right-handed with Z up. Lengths are in any one unit; near a black hole,
/// G = c = 1. docs/optics-method.md has the conventions.
namespace fieldloom::optics {

constexpr std::size_t most_media = 256;
constexpr std::size_t most_eigenmodes = 24;
constexpr std::size_t most_primitives = 2'000'000;  ///< Triangles and other shapes together. A box counts as six.
constexpr std::size_t most_index_samples = std::size_t{1} << 24U;

enum class MediumKind { luneburg, fisheye, grin_rod, power_law, volume, eigenmode, schwarzschild, kerr, ellis };

/// Refractive indices on a grid whose outermost samples lie on the faces of the medium's box. A cubic spline passes
/// through them. Along an axis with one sample, the index does not change.
struct IndexGrid {
    glm::ivec3 extent{1};
    std::vector<float> values;  ///< X runs fastest, then Y, then Z, each towards its positive end.
};

/// r is the distance from `center`. Each kind reads only the fields that name it.
struct Medium {
    std::string id;  ///< For messages and reports.
    MediumKind kind = MediumKind::luneburg;
    glm::dvec3 center{0};
    double radius = 1;  ///< R of luneburg, fisheye, grin_rod, power_law and eigenmode.

    double n0 = 1;        ///< grin_rod: n² = n0² (1 − gradient² ρ²). power_law: n = n0 + delta (r / R)^exponent.
    double gradient = 0;  ///< grin_rod.
    double length = 1;    ///< grin_rod.
    glm::dvec3 axis{0, 0, 1};  ///< grin_rod. Of any length.
    double delta = 0;          ///< power_law. If n is 0 or infinite at the centre, r < R / 1000 absorbs.
    double exponent = 2;       ///< power_law.

    glm::dvec3 size{1};                     ///< volume: full edge lengths, along the axes.
    std::shared_ptr<const IndexGrid> grid;  ///< volume.

    double amplitude = 0;  ///< eigenmode: d(ln n)/dr = −amplitude · clamp(m exp(−2r/R), 0, 1) up to 4R,
    double depth = 0;      ///< where m = max(0, 1 + depth · sin(phase)).
    double phase = 0;      ///< In radians.

    double mass = 1;           ///< schwarzschild and kerr.
    double spin = 0;           ///< kerr: a/M, from −1 to 1, counter-clockwise as seen from +Z.
    double throat_radius = 1;  ///< ellis.
};

enum class Shape { sphere, box, plane, disk, mesh };

/// The sides of a wormhole on which an object stands. Rays start on the near one.
enum class Side { near, far, both };

/// All but `positions` and `indices` may be empty, or else have an entry for each position.
struct TriangleMesh {
    std::vector<glm::vec3> positions;
    std::vector<glm::vec3> normals;
    std::vector<glm::vec2> uvs;
    std::vector<glm::vec3> colors;
    std::vector<std::uint32_t> indices;  ///< Three to a triangle.
};

struct Object {
    std::string id;
    Shape shape = Shape::sphere;
    glm::dvec3 center{0};        ///< Of a plane, any point on it.
    double radius = 1;           ///< sphere and disk.
    double inner_radius = 0;     ///< disk.
    glm::dvec3 normal{0, 0, 1};  ///< plane and disk. Of any length.
    glm::dvec3 size{1};          ///< box: full edge lengths. mesh: a vertex v stands at center + rotation (size v).
    glm::dmat3 rotation{1};      ///< box and mesh.
    std::shared_ptr<const TriangleMesh> mesh;
    Side side = Side::near;
};

struct PortalMouth {
    glm::dvec3 center{0};
    glm::dvec3 normal{0, 0, 1};  ///< Out of its front. Of any length.
    glm::dvec3 up{0, 0, 1};      ///< Only its part across the normal counts. If it has none, +Y serves.
};

/// Two disks. What goes into the front of one comes out of the front of the other, with `up` kept; and so for the
/// backs.
struct Portal {
    std::string id;
    double radius = 1;
    PortalMouth a;
    PortalMouth b;
};

/// How rays are stepped.
struct Stepping {
    double tolerance = 0;   ///< For the relative error of one step. 0 is default_tolerance() of the precision in use.
    double fixed_step = 0;  ///< If positive, media are crossed in midpoint steps of this length, with no error control.
    std::uint32_t max_steps = 10'000;  ///< Rejected steps and straight legs count too. At most 2²⁴.

    bool operator==(const Stepping&) const = default;
};

struct World {
    std::vector<Medium> media;
    std::vector<Object> objects;
    std::vector<Portal> portals;
    double escape_radius = 100;  ///< Of the sphere about the origin on which rays end.
    Stepping stepping;
};

enum class Precision { f32, f64 };

/// With these, end points and directions are good to 1e-4 and 1e-8.
double default_tolerance(Precision precision);
/// The stepping's own, but no finer than the precision can tell; or else the default.
double tolerance_of(const Stepping& stepping, Precision precision);

struct Bounds {
    glm::dvec3 low{0};
    glm::dvec3 high{0};
};

/// A plane's reach as far as `escape_radius` lets rays go.
Bounds bounds_of(const Object& object, double escape_radius);
/// Of all that a bounded medium fills; of a black hole's horizon; of a wormhole's throat.
Bounds bounds_of(const Medium& medium);

/// Of a flat shape or a portal's mouth: right, up and the normal, each of length 1.
glm::dmat3 frame_about(glm::dvec3 normal, glm::dvec3 up = {0, 0, 1});

/// Black holes and wormholes, which fill all space.
bool is_metric(MediumKind kind);
/// The world's black hole, or null.
const Medium* black_hole_of(const World& world);
/// Also true on the horizon.
bool is_inside_horizon(const World& world, glm::dvec3 point);

/// Something that a world cannot hold. The message names the media and portals at fault by their ids.
struct WorldFault {
    enum class Part { medium, object, portal } part = Part::medium;
    std::size_t index = 0;  ///< Of the last of them in its list, whose line a parser should blame.
    std::string key;        ///< The field to blame, or empty for the whole.
    std::string message;
};

/// Overlaps with no physical meaning, indices that are not positive, spin above 1, and counts above the limits.
/// That numbers are finite, sizes positive and directions not zero is the parser's to check.
std::optional<WorldFault> find_fault(const World& world);

}  // namespace fieldloom::optics
