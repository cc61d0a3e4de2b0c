#include "fieldloom/room/spectrum_stage.hpp"

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>
#include <glm/vec2.hpp>

#include "fieldloom/evidence/lane_box.hpp"
#include "fieldloom/room/bridge.hpp"

namespace fieldloom::room {
namespace {

// The stage is built one unit high on the screen, so world units at its front are about picture heights.
constexpr float margin = 0.04F;
constexpr float narrowest_cell = 0.42F;  // A lane's width over its shelf's height on the screen.
constexpr std::uint32_t fewest_ages = 16;
constexpr float pitch_degrees = 30;
constexpr float amplitude_power = 0.5F;

struct Bounds {
    glm::vec2 low{1e9F};
    glm::vec2 high{-1e9F};
};

/// What the stage covers of the screen, names included.
Bounds bounds_of(const SpectrumStage& stage) {
    Bounds bounds;
    const auto include = [&](glm::vec2 point) { bounds = {glm::min(bounds.low, point), glm::max(bounds.high, point)}; };
    // Old rows have faded before they reach the box's top rear edge, so it may leave the picture.
    for (const glm::vec3 corner : {glm::vec3(1, -1, 1), glm::vec3(1, 1, 1), glm::vec3(1, 1, -0.7F)}) {
        const glm::vec3 seen = stage.camera.project(stage.tubes.center + corner * stage.tubes.size / 2.0F);
        include({seen.x, seen.y});
    }
    const glm::vec3 name = stage.camera.project(stage.name_anchors.back());
    include({name.x, name.y + 1.3F * stage.name_size});
    return bounds;
}

/// Moves the camera, without turning it, until the stage is centred and just fits.
void frame_stage(SpectrumStage& stage, float aspect) {
    evidence::Camera& camera = stage.camera;
    for (int round = 0; round < 40; ++round) {
        const Bounds bounds = bounds_of(stage);
        const float fill =
            std::max(bounds.high.x / (aspect / 2 - margin), (bounds.high.y - bounds.low.y) / (1 - 2 * margin));
        const float depth = camera.project(stage.name_anchors.back()).z;
        const glm::vec3 move = camera.down() * ((bounds.low.y + bounds.high.y) / 2 / camera.focal_length()) -
                               camera.forward() * (fill - 1);
        camera.position += 0.5F * depth * move;
        camera.look_at += 0.5F * depth * move;
    }
}

}  // namespace

SpectrumStage stage_spectrum(std::uint32_t lanes, float aspect) {
    std::uint32_t shelves = 1;
    const auto across = [&] { return (lanes + shelves - 1) / shelves; };
    while (across() > 1 && aspect * static_cast<float>(shelves) / static_cast<float>(across()) < narrowest_cell) {
        ++shelves;
    }
    const float cell_width = aspect / static_cast<float>(across());
    const float cell_height = 1 / static_cast<float>(shelves);
    const bool stacked = shelves > 1;

    SpectrumStage stage;
    stage.ages = std::max(fewest_ages, 120 / (shelves + 1));
    stage.name_size =
        std::clamp(0.1F * cell_width, 0.022F, stacked ? 0.032F : 0.04F) * std::min(1.0F, std::sqrt(aspect));
    const float lane_height = (stacked ? 0.3F : 0.36F) * cell_height;
    const float shelf_gap = stacked ? 0.9F * cell_height : 0;
    const float lane_gap = std::min(0.14F * cell_width, 0.08F);
    stage.tubes = {.id = "room/tubes",
                   .resource = spectrum_key,
                   .size = {aspect - lane_gap, static_cast<float>(shelves) * (lane_height + shelf_gap) - shelf_gap,
                            (stacked ? 1.25F : 1.9F) * cell_height},
                   .tube = evidence::TubeSettings{.lanes_across = across(),
                                                  .lane_gap = lane_gap,
                                                  .shelf_gap = shelf_gap,
                                                  .radius = 0.0019F * std::sqrt(cell_height * std::min(1.0F, aspect)),
                                                  .power = amplitude_power}};
    for (std::uint32_t lane = 0; lane < lanes; ++lane) {
        const evidence::Box box = evidence::lane_box(stage.tubes, lanes, lane);
        stage.name_anchors.push_back(box.low + glm::vec3(box.size.x / 2, -0.4F * stage.name_size, box.size.z));
    }

    // Shelves are seen from far off, so that the upper ones lean no more than the lower.
    stage.camera.fov_degrees = stacked ? 7 : 20;
    const float pitch = glm::radians(pitch_degrees);
    stage.camera.position = glm::vec3(0, std::sin(pitch), std::cos(pitch)) * (2 * stage.camera.focal_length() + 2);
    frame_stage(stage, aspect);
    const float scale = stage.camera.focal_length() / stage.camera.project(stage.name_anchors.back()).z;
    stage.name_width = (cell_width - lane_gap / 2) * scale;
    return stage;
}

}  // namespace fieldloom::room
