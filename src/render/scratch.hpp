#pragma once

#include "fieldloom/gpu/device.hpp"

namespace fieldloom::render {

/// A buffer that grows to the largest size asked of it.
struct Scratch {
    gpu::Format texels = gpu::Format::r32_uint;
    gpu::Buffer buffer;
    std::size_t bytes = 0;

    void reserve(gpu::Device& device, std::size_t needed) {
        if (needed <= bytes) return;
        buffer = device.create_buffer({needed, texels});
        bytes = needed;
    }

    void fill(gpu::Device& device, std::size_t needed, std::uint32_t word) {
        reserve(device, needed);
        device.fill(buffer, word, 0, needed);
    }
};

}  // namespace fieldloom::render
