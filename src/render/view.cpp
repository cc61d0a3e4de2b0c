#include "fieldloom/render/view.hpp"

#include <algorithm>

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
};

EyeConstants constants_of(const evidence::Camera& camera, std::uint32_t height) {
    return {camera.position, camera.focal_length() * static_cast<float>(height), camera.right(), camera.down(),
            camera.forward()};
}

std::size_t picture_bytes(glm::uvec2 size, PictureLayout layout) {
    return std::size_t{size.x} * size.y * (layout == PictureLayout::bgra ? 8 : 3) / 2;
}

}  // namespace

View::View(gpu::Device& device, const ViewSetup& setup) : device_(device), setup_(setup) {
    resize(setup.width, setup.height);
}

void View::resize(std::uint32_t width, std::uint32_t height) {
    setup_.width = width;
    setup_.height = height;
    targets_ = {};
    host_picture_ = {};
    layers_ = room_for_layers_ = 0;
    const glm::uvec2 size = padded_size();
    targets_.constants = device_.create_buffer({.bytes = sizeof(ViewConstants)});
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

void View::begin_frame(std::uint32_t layers, bool has_backdrop) {
    const glm::uvec2 size = padded_size();
    layers_ = layers;
    if (layers > room_for_layers_ || room_for_layers_ == 0) {
        const std::uint32_t room = std::max(layers, 1U);
        targets_.candidates = device_.create_image({size.x, size.y, gpu::Format::rgba32_uint, room});
        targets_.identities = device_.create_image({size.x, size.y, gpu::Format::rg32_uint, room});
        room_for_layers_ = room;
    }
    const ViewConstants constants{constants_of(setup_.camera, setup_.height),
                                  constants_of(previous_camera_.value_or(setup_.camera), setup_.height),
                                  has_backdrop ? glm::vec3(0) : setup_.background,
                                  {setup_.width, setup_.height},
                                  size};
    device_.upload(targets_.constants, 0, std::as_bytes(std::span(&constants, 1)));
    previous_camera_ = setup_.camera;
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
