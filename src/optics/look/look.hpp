#pragma once

#include <cstdint>
#include <glm/mat3x3.hpp>
#include <glm/vec3.hpp>
#include <memory>
#include <optional>
#include <vector>

#include "fieldloom/optics/world.hpp"

// How a world looks. Colours are linear BT.709.
namespace fieldloom::optics {

/// Of all of a look's images together.
constexpr std::size_t most_texels = 60'000'000;

/// Rows from the top.
struct Image {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    std::vector<std::uint32_t> texels;
};

/// Three 9-bit fractions with one exponent, as in Vulkan's E5B9G9R9. What is negative or not finite becomes 0.
std::uint32_t as_texel(glm::vec3 color);

/// As shaders/layout.glsl numbers them.
enum class Pattern { none, checker, grid, marble };

/// Gas on circular orbits round a black hole, counter-clockwise about the disk's normal, that glows as a blackbody.
struct Accretion {
    double temperature_k = 7000;  ///< Of the hottest ring, in its own frame.
    double streaks = 0.5;         ///< From 0, for a smooth disk, to 1.
};

/// The surface of one object.
struct Finish {
    glm::vec3 color{0.7F};
    float emission = 0;  ///< How many times its colour it gives off. Of a disk: its hottest ring's luminance, at rest.
    float roughness = 0.6F;
    Pattern pattern = Pattern::none;
    glm::vec3 pattern_color{0.05F};
    double pattern_size = 1;  ///< Of a square, and the width of an image on a plane.
    std::shared_ptr<const Image> image;
    std::optional<Accretion> accretion;
};

/// As shaders/layout.glsl numbers them.
enum class SkyKind { plain, day, stars, grid, image };

/// What escaping rays see, and the light that surfaces stand in.
struct Sky {
    SkyKind kind = SkyKind::day;
    glm::vec3 color{1};          ///< Of the zenith, the nebulae or the whole; it multiplies an image.
    glm::vec3 horizon_color{1};  ///< Also that of the galaxy's band, and of the haze.
    float brightness = 1;
    float clouds = 0;  ///< From 0 to 1.
    std::uint32_t seed = 0;
    float star_degrees = 0.04F;  ///< The radius of a faint star.
    glm::dmat3 rotation{1};
    std::shared_ptr<const Image> image;  ///< Equirectangular, with +X in the middle and +Z at the top.

    glm::dvec3 sun{-0.55, -0.48, 0.68};  ///< Towards it, of any length.
    glm::vec3 sun_color{2.5F, 2.3F, 2.0F};
    glm::vec3 ambient{0.26F, 0.33F, 0.48F};  ///< On a surface that faces up.
    double haze = 0;                         ///< The share of light lost in a unit of length.
};

struct Look {
    std::vector<Finish> finishes;  ///< For each of the world's objects.
    Sky sky;
    std::optional<Sky> far_sky;  ///< Beyond an odd number of throats and portals.
    bool has_shadows = false;
    float exposure = 1;
};

/// The bits of shaders/layout.glsl for what it uses. With them a kernel holds only the code that it needs.
std::uint32_t features_of(const Look& look);

/// As shaders/layout.glsl says: a multiple of 4 words. `fields` are the live view's ids for the objects, if any.
std::vector<std::uint32_t> pack(const Look& look, const World& world, const std::vector<std::uint32_t>& fields = {});

}  // namespace fieldloom::optics
