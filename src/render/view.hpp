#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <glm/vec2.hpp>
#include <optional>
#include <vector>

#include "fieldloom/evidence/camera.hpp"
#include "fieldloom/evidence/plan.hpp"
#include "fieldloom/render/claim_memory.hpp"
#include "fieldloom/render/meter.hpp"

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
    evidence::Budget budget;
    bool has_history = true;  ///< Without it, each frame is its own samples alone.
    bool is_pickable = true;  ///< Whether anyone may ask what a pixel showed. It costs lavapipe time.
};

/// The candidates that a pixel keeps. Further draws go to a spare layer, which is then merged into these.
constexpr std::uint32_t most_layers = 4;

/// What a frame's lowerings will write.
struct Layering {
    std::uint32_t draws = 0;
    bool has_sampled = false;
    bool has_backdrop = false;
};

/// One reservoir for each pixel; see shaders/reservoir.glsl.
struct Reservoirs {
    gpu::Image light;
    gpu::Image identity;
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
    gpu::Image candidates;  ///< A layer for each draw; see shaders/candidate.glsl.
    gpu::Image identities;
    gpu::Buffer noise;   ///< See shaders/noise.glsl.
    gpu::Image samples;  ///< This and the next two are made for the first frame that needs them.
    gpu::Image motions;
    std::array<Reservoirs, 2> history;  ///< The last frame's, and this one's.
    gpu::Image radiance;
    std::vector<gpu::Image> glow;  ///< From a quarter of the size down, by halves.
    gpu::Buffer picture;           ///< See shaders/picture.glsl.
};

/// Where a view's frames sample each pixel: Roberts's R2 sequence, whose every run is evenly spread, from the centre
/// on.
glm::vec2 jitter_of(std::uint32_t frame);

/// One way of looking at the frames, with its own targets and its own memory of the last frame.
class View {
public:
    View(gpu::Device& device, const ViewSetup& setup);

    const ViewSetup& setup() const { return setup_; }
    void set_camera(const evidence::Camera& camera) { setup_.camera = camera; }
    void set_glow(float glow) { setup_.glow = glow; }
    void set_background(glm::vec3 background);
    void set_budget(const evidence::Budget& budget) { setup_.budget = budget; }
    /// Takes each sample so many pixels from its pixel's centre, in place of the view's own sequence.
    void set_jitter(glm::vec2 jitter) { fixed_jitter_ = jitter; }
    /// Makes new targets, so whatever the view remembered is lost.
    void resize(std::uint32_t width, std::uint32_t height);

    /// The size rounded up to whole blocks of 4 by 4.
    glm::uvec2 padded_size() const { return (glm::uvec2(setup_.width, setup_.height) + 3U) / 4U * 4U; }
    /// Of 8 by 8 pixels.
    glm::uvec2 tiles() const { return (padded_size() + 7U) / 8U; }
    gpu::Grid pixels() const { return {padded_size().x, padded_size().y}; }
    /// Pixels right and down from the top left corner, and depth.
    glm::vec3 project(glm::vec3 point) const;
    const Targets& targets() const { return targets_; }
    /// How many layers of candidates the last frame wrote.
    std::uint32_t layers() const { return std::min(layering_.draws, most_layers); }
    const Layering& layering() const { return layering_; }
    bool uses_history() const { return setup_.has_history && layering_.has_sampled; }
    /// If not, nothing reads a candidate's path length, normal or identity.
    bool needs_geometry() const { return setup_.is_pickable || uses_history() || layering_.draws > 1; }
    Meter& meter() { return meter_; }
    const Meter& meter() const { return meter_; }
    ClaimMemory& memory() { return memory_; }

    /// Records the upload of the camera, and makes room for the candidates. A backdrop makes the background black.
    void begin_frame(const Layering& layering);
    /// Once all claims are noted in memory().
    Changes end_scene();

    /// Records a copy of the picture to the host. The result is good from the device's next run to the one after.
    Picture read_back();

private:
    void make_room();

    gpu::Device& device_;
    ViewSetup setup_;
    std::optional<evidence::Camera> previous_camera_;
    Targets targets_;
    Meter meter_{device_};
    ClaimMemory memory_;
    Layering layering_;
    std::optional<glm::vec2> fixed_jitter_;
    std::uint32_t frames_remembered_ = 0;
    bool has_noise_ = false;
    std::uint32_t room_for_layers_ = 0;
    gpu::Buffer host_picture_;
};

}  // namespace fieldloom::render
