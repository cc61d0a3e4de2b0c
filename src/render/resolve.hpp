#pragma once

#include "fieldloom/render/view.hpp"

namespace fieldloom::render {

/// From a view's candidates to its picture: the one resolve, the glow and the tone map.
class Resolve {
public:
    explicit Resolve(gpu::Device& device);

    /// Records the passes over the first `layers` of candidates.
    void record(const View& view, std::uint32_t layers);

private:
    void spread_glow(const View& view);

    gpu::Device& device_;
    gpu::Kernel resolve_;
    gpu::Kernel glow_;
    gpu::Kernel tone_map_;
    gpu::Kernel tone_map_bgra_;
};

}  // namespace fieldloom::render
