#pragma once

#include "fieldloom/render/view.hpp"

namespace fieldloom::render {

/// All zero where nothing solid was drawn.
struct Pick {
    std::uint32_t field = 0;
    float path_length = 0;
};

/// Tells what a pixel showed in a view's last frame.
class Picker {
public:
    explicit Picker(gpu::Device& device);

    /// Runs the device, so call it between frames.
    Pick pick(const View& view, glm::ivec2 pixel);

private:
    gpu::Device& device_;
    gpu::Kernel kernel_;
    gpu::Buffer answer_;
};

}  // namespace fieldloom::render
