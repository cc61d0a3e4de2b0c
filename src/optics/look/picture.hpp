#pragma once

#include <cstdint>
#include <functional>
#include <glm/vec3.hpp>
#include <vector>

namespace fieldloom::optics {

/// Of two that fit a ray, it has the later. A ray that came through a portal or a throat may end on anything.
/// Only a preview has untraced pixels.
enum class PixelClass : std::uint32_t { hit, sky, portal, throat, absorbed, out_of_steps, untraced };

/// What the ray through a pixel's centre found.
struct PixelDetails {
    glm::vec3 normal{0};       ///< Towards the camera's side of the surface; 0 without a hit.
    float depth = 0;           ///< The length of the path; infinite without a hit.
    float redshift = 0;        ///< z: the wavelength seen over the one sent, less 1. It is 0 where no light comes.
    std::uint32_t object = 0;  ///< From 1, in the scene's order; 0 without a hit.
    std::uint32_t steps = 0;
    PixelClass pixel_class = PixelClass::sky;
};

/// Rows from the top. A pixel's number is y * width + x.
struct Picture {
    Picture(std::uint32_t columns, std::uint32_t rows, bool with_details)
        : width(columns),
          height(rows),
          radiance(std::size_t{columns} * rows),
          unfinished(radiance.size()),
          details(with_details ? radiance.size() : 0) {}

    std::uint32_t width;
    std::uint32_t height;
    std::vector<glm::vec3> radiance;        ///< Linear BT.709 with the exposure in it: the mean of the samples.
    std::vector<std::uint16_t> unfinished;  ///< How many of the samples ran out of steps.
    std::vector<PixelDetails> details;
};

/// May change a whole picture between the tone map and the dither: three signals a pixel, each from 0 to 1.
using Retouch = std::function<void(float* signals)>;

/// Three bytes a pixel, by the renderer's own steps: `glow` times the light spread wide, the tone map and the dither.
std::vector<std::uint8_t> develop(const Picture& picture, float glow, const Retouch& retouch = {});

}  // namespace fieldloom::optics
