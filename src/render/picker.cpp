#include "fieldloom/render/picker.hpp"

#include <cstring>

#include "spirv/pick.h"

namespace fieldloom::render {
namespace {

struct Question {
    glm::ivec2 pixel;
    std::uint32_t layers;
};

}  // namespace

Picker::Picker(gpu::Device& device) : device_(device) {
    using enum gpu::Slot;
    kernel_ = device.create_kernel({pick_spirv, {storage_image, storage_image, storage_buffer}, {1, 1}});
    answer_ = device.create_buffer({.bytes = sizeof(Pick), .host_readable = true});
}

Pick Picker::pick(const View& view, glm::ivec2 pixel) {
    const glm::uvec2 at(pixel);  // What is negative becomes huge.
    if (view.layers() == 0 || at.x >= view.setup().width || at.y >= view.setup().height) return {};
    const Targets& targets = view.targets();
    device_.dispatch(kernel_, {1, 1}, {targets.candidates, targets.identities, answer_},
                     Question{pixel, view.layers()});
    device_.run();
    Pick pick;
    std::memcpy(static_cast<void*>(&pick), gpu::Device::contents(answer_).data(), sizeof(pick));
    return pick;
}

}  // namespace fieldloom::render
