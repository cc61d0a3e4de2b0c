#pragma once

#include <cstdint>

#include "fieldloom/optics/lanes/instruction_set.hpp"
#include "fieldloom/optics/tracer/batch.hpp"

// The SIMD stages round the CPU tracer, for one sample of each of a batch's pixels. Columns are read and written up to
// a multiple of 16 rays.
namespace fieldloom::optics {

/// What all rays of a batch share.
struct Brush {
    const std::uint32_t* look_words = nullptr;
    std::uint32_t word_count = 0;
    float lens[5][4] = {};
    float first_throats = 0;
    float jitter_px[2] = {};
    float pixel_side = 0;  ///< In picture heights.
    bool has_shadows = false;
    std::size_t count = 0;
};

struct alignas(64) Canvas {
    Column<float> place[2];  ///< Of each pixel's centre, in pixels from the picture's.
    Column<float> frequency;
    Column<float> sum[3];  ///< Of the samples so far.
    Column<float> unfinished;

    // Of the last sample.
    Column<float> light[3];
    Column<float> sunlight[3];
    Column<float> normal[3];
    Column<float> shift;
    Column<float> pixel_class;
    Column<float> shadow_origin[3];
    Column<float> shadow_direction[3];
    Column<float> may_be_shadowed;
    Column<float> shadow_outcome;  ///< Where the ray towards the sun ended, for those that may be shadowed.
    Column<float> shadow_end[3];
};

template <InstructionSet>
struct BrushStages {
    static void aim(const Brush& brush, Canvas& canvas, RayBatch<float>& rays);
    static void shade(const Brush& brush, const EndBatch<float>& ends, Canvas& canvas);
    static void add_sample(const Brush& brush, Canvas& canvas);
};

}  // namespace fieldloom::optics
