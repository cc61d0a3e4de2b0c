#include "fieldloom/render/view.hpp"

#include <algorithm>
#include <glm/common.hpp>
#include <utility>

#include "fieldloom/render/blue_noise.hpp"

namespace fieldloom::render {
namespace {

constexpr std::uint32_t smallest_glow_side = 6;

struct EyeConstants {
    alignas(16) glm::vec3 position;
    float focal_px;
    alignas(16) glm::vec3 right;
    alignas(16) glm::vec3 down;
    alignas(16) glm::vec3 forward;
};

struct ViewConstants {
    EyeConstants eye;
    EyeConstants previous_eye;
    glm::vec3 background;
    alignas(8) glm::ivec2 size;
    glm::ivec2 padded_size;
    glm::vec2 jitter;
    std::uint32_t frame;
};

EyeConstants constants_of(const evidence::Camera& camera, std::uint32_t height) {
    return {camera.position, camera.focal_length() * static_cast<float>(height), camera.right(), camera.down(),
            camera.forward()};
}

std::size_t picture_bytes(glm::uvec2 size, PictureLayout layout) {
    return std::size_t{size.x} * size.y * (layout == PictureLayout::bgra ? 8 : 3) / 2;
}

}  // namespace

glm::vec2 jitter_of(std::uint32_t frame) {
    return glm::fract(0.5 + static_cast<double>(frame) * glm::dvec2(0.7548776662466927, 0.5698402909980532)) - 0.5;
}

View::View(gpu::Device& device, const ViewSetup& setup) : device_(device), setup_(setup) {
    resize(setup.width, setup.height);
}

void View::resize(std::uint32_t width, std::uint32_t height) {
    setup_.width = width;
    setup_.height = height;
    targets_ = {};
    host_picture_ = {};
    layering_ = {};
    room_for_layers_ = frames_remembered_ = 0;
    has_noise_ = false;
    const glm::uvec2 size = padded_size();
    targets_.constants = device_.create_buffer({.bytes = sizeof(ViewConstants)});
    targets_.noise = device_.create_buffer({.bytes = sizeof(NoiseTile)});
    targets_.radiance = device_.create_image({size.x, size.y});
    targets_.picture = device_.create_buffer({.bytes = picture_bytes(size, setup_.layout)});
    for (glm::uvec2 level = size / 4U;; level = (level + 1U) / 2U) {
        targets_.glow.push_back(device_.create_image({level.x, level.y}));
        if (std::min(level.x, level.y) < 2 * smallest_glow_side) break;
    }
}

glm::vec3 View::project(glm::vec3 point) const {
    const glm::vec3 size(setup_.width, setup_.height, 0);
    return setup_.camera.project(point) * glm::vec3(size.y, size.y, 1) + size / 2.0F;
}

void View::set_background(glm::vec3 background) {
    if (std::exchange(setup_.background, background) != background) frames_remembered_ = 0;
}

void View::make_room() {
    const glm::uvec2 size = padded_size();
    const std::uint32_t room = std::clamp(layering_.draws, 1U, most_layers + 1);
    if (room > room_for_layers_) {
        targets_.candidates = device_.create_image({size.x, size.y, gpu::Format::rgba32_uint, room});
        targets_.identities = device_.create_image({size.x, size.y, gpu::Format::rg32_uint, room});
        room_for_layers_ = room;
    }
    if (layering_.has_sampled && !std::exchange(has_noise_, true)) {
        device_.upload(targets_.noise, 0, std::as_bytes(std::span(blue_noise())));
    }
    if (!uses_history() || targets_.samples) return;
    targets_.samples = device_.create_image({size.x, size.y, gpu::Format::rgba32_uint});
    targets_.motions = device_.create_image({size.x, size.y, gpu::Format::r32_uint});
    for (Reservoirs& reservoirs : targets_.history) {
        reservoirs = {device_.create_image({size.x, size.y, gpu::Format::rgba32_uint}),
                      device_.create_image({size.x, size.y, gpu::Format::rg32_uint})};
    }
}

void View::begin_frame(const Layering& layering) {
    if (!uses_history() || layering.has_backdrop != layering_.has_backdrop) frames_remembered_ = 0;
    layering_ = layering;
    make_room();
    std::swap(targets_.history[0], targets_.history[1]);
    const ViewConstants constants{constants_of(setup_.camera, setup_.height),
                                  constants_of(previous_camera_.value_or(setup_.camera), setup_.height),
                                  layering.has_backdrop ? glm::vec3(0) : setup_.background,
                                  {setup_.width, setup_.height},
                                  padded_size(),
                                  fixed_jitter_.value_or(jitter_of(frames_remembered_)),
                                  frames_remembered_};
    device_.upload(targets_.constants, 0, std::as_bytes(std::span(&constants, 1)));
}

Changes View::end_scene() {
    Changes changes = memory_.end_frame();
    const evidence::Camera& now = setup_.camera;
    const evidence::Camera before = std::exchange(previous_camera_, now).value_or(now);
    if (now != before) {
        changes.moved = ~0U;
        changes.eye_travel = glm::distance(now.position, before.position);
    }
    ++frames_remembered_;
    return changes;
}

Picture View::read_back() {
    const glm::uvec2 size = padded_size();
    if (!host_picture_) {
        host_picture_ = device_.create_buffer({.bytes = picture_bytes(size, setup_.layout), .host_readable = true});
    }
    device_.barrier();
    device_.copy(targets_.picture, host_picture_);
    const std::uint8_t* luma = gpu::Device::contents(host_picture_).data();
    if (setup_.layout == PictureLayout::bgra) return {luma, nullptr, 4 * size.x, setup_.width, setup_.height};
    return {luma, luma + std::size_t{size.x} * size.y, size.x, setup_.width, setup_.height};
}

}  // namespace fieldloom::render
