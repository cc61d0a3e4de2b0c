#pragma once

#include <cstdint>
#include <glm/vec2.hpp>
#include <optional>
#include <vector>

#include "fieldloom/evidence/camera.hpp"
#include "fieldloom/evidence/claim.hpp"
#include "fieldloom/gpu/device.hpp"

namespace fieldloom::render {

enum class PictureLayout {
    nv12,  ///< For an encoder: BT.709's matrix and limited range.
    bgra,  ///< For a window or a still: four bytes a pixel, in `luma`.
};

struct ViewSetup {
    std::uint32_t width = 1280;
    std::uint32_t height = 720;
    evidence::Camera camera;
    evidence::PurposeFilter filter;
    glm::vec3 background{0};  ///< Linear BT.709.
    float glow = 0;           ///< How much of the scene's light is added again, spread wide.
    PictureLayout layout = PictureLayout::nv12;
};

/// A finished picture in host memory, in its view's layout.
struct Picture {
    const std::uint8_t* luma = nullptr;
    const std::uint8_t* chroma = nullptr;  ///< Cb and Cr by turns, for each 2 by 2 pixels.
    std::uint32_t stride = 0;              ///< Of both, in bytes.
    std::uint32_t width = 0;
    std::uint32_t height = 0;
};

/// What the passes of one view read and write. All are as large as View::padded_size().
struct Targets {
    gpu::Buffer constants;  ///< As shaders/view.glsl declares them.
    gpu::Image candidates;  ///< A layer for each packet; see shaders/candidate.glsl.
    gpu::Image identities;
    gpu::Image radiance;
    std::vector<gpu::Image> glow;  ///< From a quarter of the size down, by halves.
    gpu::Buffer picture;           ///< See shaders/picture.glsl.
};

/// One way of looking at the frames, with its own targets and its own memory of the last frame.
class View {
public:
    View(gpu::Device& device, const ViewSetup& setup);

    const ViewSetup& setup() const { return setup_; }
    void set_camera(const evidence::Camera& camera) { setup_.camera = camera; }
    void set_glow(float glow) { setup_.glow = glow; }
    /// Makes new targets, so whatever the view remembered is lost.
    void resize(std::uint32_t width, std::uint32_t height);

    /// The size rounded up to whole blocks of 4 by 4.
    glm::uvec2 padded_size() const { return (glm::uvec2(setup_.width, setup_.height) + 3U) / 4U * 4U; }
    /// Pixels right and down from the top left corner, and depth.
    glm::vec3 project(glm::vec3 point) const;
    const Targets& targets() const { return targets_; }
    /// How many layers of candidates the last frame wrote.
    std::uint32_t layers() const { return layers_; }

    /// Records the upload of the camera, and makes room for `layers` of candidates. A backdrop makes the
    /// background black.
    void begin_frame(std::uint32_t layers, bool has_backdrop);

    /// Records a copy of the picture to the host. The result is good from the device's next run to the one after.
    Picture read_back();

private:
    gpu::Device& device_;
    ViewSetup setup_;
    std::optional<evidence::Camera> previous_camera_;
    Targets targets_;
    std::uint32_t layers_ = 0;
    std::uint32_t room_for_layers_ = 0;
    gpu::Buffer host_picture_;
};

}  // namespace fieldloom::render
