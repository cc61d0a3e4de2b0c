#pragma once

#include "fieldloom/render/view.hpp"

namespace fieldloom::render {

/// From a view's candidates to its picture: the one resolve, the glow and the tone map.
class Resolve {
public:
    explicit Resolve(gpu::Device& device);

    /// Records the merging of the spare layer of candidates into the others.
    void fold(const View& view);
    void record(View& view, const Changes& changes);

private:
    void merge_reservoirs(const View& view, const Changes& changes);
    void blur(const gpu::Image& source, const View& view, std::size_t level, float kept, float spread);
    void spread_glow(const View& view);

    gpu::Device& device_;
    gpu::Kernel fold_;
    gpu::Kernel compose_;
    gpu::Kernel gather_;
    gpu::Kernel resolve_;
    gpu::Kernel glow_;
    gpu::Kernel tone_map_;
    gpu::Kernel tone_map_bgra_;
};

}  // namespace fieldloom::render
