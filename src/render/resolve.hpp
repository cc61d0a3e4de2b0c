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
    std::array<gpu::Kernel, most_layers + 1> compose_;  ///< These two by the number of layers.
    std::array<gpu::Kernel, most_layers + 1> gather_;
    gpu::Kernel resolve_;
    gpu::Kernel glow_;
    std::array<gpu::Kernel, 2> tone_map_;  ///< By the layout.
};

}  // namespace fieldloom::render
