#pragma once

#include <functional>
#include <memory>
#include <span>

#include "fieldloom/optics/look/eye.hpp"
#include "fieldloom/optics/look/look.hpp"
#include "fieldloom/optics/look/picture.hpp"

namespace fieldloom::optics {

class CpuTracer;

constexpr std::uint32_t most_samples = 65535;

/// All that a picture depends on, besides the world, the look and its size.
struct Shot {
    Eye eye;
    Stepping stepping;
    std::uint32_t samples = 1;  ///< In each pixel.
    std::uint32_t seed = 0;
};

/// From a pixel's centre to one of its samples. The first lies on the centre. With the seed 0 they are the live view's.
glm::dvec2 jitter_of(std::uint32_t sample, std::uint32_t seed);

/// Is told how many pixels' worth of work has been done since it was last told.
using OnPainted = std::function<void(double pixels)>;

/// Traces and shades pixels. One thread at a time.
class Painter {
public:
    virtual ~Painter() = default;

    /// Fills those pixels of the picture, each of which is listed once. What a pixel gets does not depend on the list
    /// or on the number of threads, to the last bit; but neighbours that are listed together are faster, best in
    /// squares of 4 by 4.
    virtual void paint(const Shot& shot, std::span<const std::uint32_t> pixels, Picture& picture) = 0;
    /// The same for every pixel, in the quickest order.
    virtual void paint_all(const Shot& shot, Picture& picture, const OnPainted& on_painted);
    /// What a GPU has spent in its kernels so far. 0 on the CPU.
    virtual double gpu_seconds() const { return 0; }
    /// For other rays through the same world. Null on the GPU.
    virtual std::shared_ptr<const CpuTracer> cpu_tracer() const { return nullptr; }
};

/// It uses the threads of the caller's oneTBB arena.
std::unique_ptr<Painter> make_cpu_painter(const World& world, const Look& look, Precision precision);
/// It opens the Vulkan driver, and throws core::Failure if there is none.
std::unique_ptr<Painter> make_gpu_painter(const World& world, const Look& look, Precision precision);

}  // namespace fieldloom::optics
