#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>

#include "fieldloom/optics/look/brush.hpp"
#include "fieldloom/optics/look/light.hpp"
#include "fieldloom/optics/look/painter.hpp"
#include "fieldloom/optics/tracer/cpu_tracer.hpp"

namespace fieldloom::optics {
namespace {

/// One thread's room. Shading is always in floats.
template <class Number>
struct Easel {
    Canvas canvas;
    RayBatch<Number> rays;
    EndBatch<Number> ends;
    EndBatch<float> narrowed;
};

const EndBatch<float>& ends_in_floats(Easel<double>& easel, std::size_t count) {
    constexpr std::size_t columns = offsetof(EndBatch<float>, angular_momentum) / sizeof(Column<float>) + 1;
    const auto* from = reinterpret_cast<const Column<double>*>(&easel.ends);
    auto* to = reinterpret_cast<Column<float>*>(&easel.narrowed);
    for (std::size_t column = 0; column < columns; ++column)
        std::copy_n(from[column], (count + 15) / 16 * 16, to[column]);
    return easel.narrowed;
}

const EndBatch<float>& ends_in_floats(Easel<float>& easel, std::size_t /*count*/) {
    return easel.ends;
}

void note_details(std::span<const std::uint32_t> pixels, const EndBatch<float>& ends, const Canvas& canvas,
                  Picture& picture) {
    for (std::size_t ray = 0; ray < pixels.size(); ++ray) {
        picture.details[pixels[ray]] = {
            {canvas.normal[0][ray], canvas.normal[1][ray], canvas.normal[2][ray]},
            ends.outcome[ray] == static_cast<int>(Outcome::hit) ? ends.path_length[ray] : INFINITY,
            1 / canvas.shift[ray] - 1,
            static_cast<std::uint32_t>(ends.object[ray] + 1),
            static_cast<std::uint32_t>(ends.steps[ray]),
            static_cast<PixelClass>(canvas.pixel_class[ray])};
    }
}

template <class Number, class Stages>
class CpuPainter final : public Painter {
public:
    CpuPainter(const World& world, const Look& look, Precision precision)
        : tracer_(std::make_shared<CpuTracer>(world, precision)),
          words_(pack(look, world)),
          has_shadows_(look.has_shadows) {}

    void paint(const Shot& shot, std::span<const std::uint32_t> pixels, Picture& picture) override {
        Brush brush{.look_words = words_.data(),
                    .word_count = static_cast<std::uint32_t>(words_.size()),
                    .first_throats = shot.eye.is_beyond_throat ? 1.0F : 0.0F,
                    .pixel_side = 1.0F / static_cast<float>(picture.height),
                    .has_shadows = has_shadows_};
        for (int number = 0; number < 20; ++number)
            brush.lens[number / 4][number % 4] = shot.eye.lens[number / 4][number % 4];
        tbb::parallel_for(std::size_t{0}, pixels.size(), batch_rays, [&](std::size_t first) {
            std::unique_ptr<Easel<Number>>& easel = easels_.local();
            if (!easel) easel = std::make_unique<Easel<Number>>();
            paint_batch(shot, brush, pixels.subspan(first, std::min(batch_rays, pixels.size() - first)), *easel,
                        picture);
        });
    }

    std::shared_ptr<const CpuTracer> cpu_tracer() const override { return tracer_; }

private:
    void paint_batch(const Shot& shot, Brush brush, std::span<const std::uint32_t> pixels, Easel<Number>& easel,
                     Picture& picture) const {
        Canvas& canvas = easel.canvas;
        brush.count = pixels.size();
        const glm::vec2 middle = glm::vec2(picture.width - 1, picture.height - 1) / 2.0F;
        for (std::size_t ray = 0; ray < pixels.size(); ++ray) {
            const std::uint32_t row = pixels[ray] / picture.width;
            canvas.place[0][ray] = static_cast<float>(pixels[ray] - row * picture.width) - middle.x;
            canvas.place[1][ray] = static_cast<float>(row) - middle.y;
        }
        for (float* column : {canvas.sum[0], canvas.sum[1], canvas.sum[2], canvas.unfinished}) {
            std::fill_n(column, brush.count, 0);
        }
        for (std::uint32_t sample = 0; sample < shot.samples; ++sample) {
            const glm::dvec2 jitter = jitter_of(sample, shot.seed);
            brush.jitter_px[0] = static_cast<float>(jitter.x);
            brush.jitter_px[1] = static_cast<float>(jitter.y);
            if constexpr (std::is_same_v<Number, float>) {
                Stages::aim(brush, canvas, easel.rays);
            } else {
                aim_exactly(shot.eye, {picture.width, picture.height}, jitter, brush.count, easel);
            }
            easel.rays.count = brush.count;
            tracer_->trace(easel.rays, easel.ends, shot.stepping);
            const EndBatch<float>& ends = ends_in_floats(easel, brush.count);
            Stages::shade(brush, ends, canvas);
            if (sample == 0 && !picture.details.empty()) note_details(pixels, ends, canvas, picture);
            if (has_shadows_) trace_shadows(shot, brush.count, easel);
            Stages::add_sample(brush, canvas);
        }
        const float share = 1.0F / static_cast<float>(shot.samples);
        for (std::size_t ray = 0; ray < pixels.size(); ++ray) {
            picture.radiance[pixels[ray]] =
                share * glm::vec3(canvas.sum[0][ray], canvas.sum[1][ray], canvas.sum[2][ray]);
            picture.unfinished[pixels[ray]] = static_cast<std::uint16_t>(canvas.unfinished[ray]);
        }
    }

    static void aim_exactly(const Eye& eye, glm::uvec2 size, glm::dvec2 jitter, std::size_t count,
                            Easel<Number>& easel) {
        for (std::size_t ray = 0; ray < count; ++ray) {
            const glm::dvec2 place(easel.canvas.place[0][ray], easel.canvas.place[1][ray]);
            const CameraRay aimed = camera_ray(eye, size, place + glm::dvec2(size) / 2.0 + jitter);
            for (int axis = 0; axis < 3; ++axis) {
                easel.rays.origin[axis][ray] = aimed.ray.origin[axis];
                easel.rays.direction[axis][ray] = aimed.ray.direction[axis];
            }
            easel.rays.is_bound[ray] = aimed.ray.is_bound ? 1 : 0;
            easel.canvas.frequency[ray] = static_cast<float>(aimed.frequency);
        }
    }

    void trace_shadows(const Shot& shot, std::size_t count, Easel<Number>& easel) const {
        Canvas& canvas = easel.canvas;
        RayBatch<Number>& rays = easel.rays;
        std::array<std::size_t, batch_rays> owners{};
        rays.count = 0;
        for (std::size_t ray = 0; ray < count; ++ray) {
            canvas.shadow_outcome[ray] = static_cast<int>(Outcome::hit);
            if (canvas.may_be_shadowed[ray] == 0) continue;
            for (int axis = 0; axis < 3; ++axis) {
                rays.origin[axis][rays.count] = canvas.shadow_origin[axis][ray];
                rays.direction[axis][rays.count] = canvas.shadow_direction[axis][ray];
            }
            owners[rays.count++] = ray;
        }
        if (rays.count == 0) return;
        tracer_->trace(rays, easel.ends, shot.stepping);
        for (std::size_t ray = 0; ray < rays.count; ++ray) {
            canvas.shadow_outcome[owners[ray]] = easel.ends.outcome[ray];
            for (int axis = 0; axis < 3; ++axis) canvas.shadow_end[axis][owners[ray]] = easel.ends.direction[axis][ray];
        }
    }

    std::shared_ptr<const CpuTracer> tracer_;
    std::vector<std::uint32_t> words_;
    bool has_shadows_;
    tbb::enumerable_thread_specific<std::unique_ptr<Easel<Number>>> easels_;
};

}  // namespace

glm::dvec2 jitter_of(std::uint32_t sample, std::uint32_t seed) {
    // Roberts's R2 sequence, every run of which is evenly spread. A seed picks the run.
    const double index = sample == 0 ? 0 : sample + 65536.0 * seed;
    return glm::fract(0.5 + index * glm::dvec2(0.7548776662466927, 0.5698402909980532)) - 0.5;
}

void Painter::paint_all(const Shot& shot, Picture& picture, const OnPainted& on_painted) {
    const std::uint32_t width = picture.width;
    const std::uint32_t band = std::max((1U << 20U) / shot.samples, 1U << 17U) / width / 4 * 4;
    std::vector<std::uint32_t> pixels;
    for (std::uint32_t top = 0; top < picture.height; top += band) {
        const std::uint32_t bottom = std::min(top + band, picture.height);
        pixels.resize(std::size_t{bottom - top} * width);
        tbb::parallel_for(top, bottom, 4U, [&](std::uint32_t row) {
            std::uint32_t* next = &pixels[std::size_t{row - top} * width];
            for (std::uint32_t column = 0; column < width; column += 4) {
                for (std::uint32_t y = row; y < std::min(row + 4, bottom); ++y) {
                    for (std::uint32_t x = column; x < std::min(column + 4, width); ++x) *next++ = y * width + x;
                }
            }
        });
        paint(shot, pixels, picture);
        on_painted(static_cast<double>(pixels.size()));
    }
}

std::unique_ptr<Painter> make_cpu_painter(const World& world, const Look& look, Precision precision) {
    return with_instruction_set(best_instruction_set(), [&](auto set) -> std::unique_ptr<Painter> {
        using Stages = BrushStages<set()>;
        if (precision == Precision::f32) return std::make_unique<CpuPainter<float, Stages>>(world, look, precision);
        return std::make_unique<CpuPainter<double, Stages>>(world, look, precision);
    });
}

}  // namespace fieldloom::optics
