#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "fieldloom/optics/look/live.hpp"
#include "fieldloom/optics/look/painter.hpp"
#include "fieldloom/optics/tracer/gpu_tracer.hpp"
#include "spirv/paint_f32.h"
#include "spirv/paint_f64.h"

namespace fieldloom::optics {
namespace {

/// A dispatch ends with its slowest ray, so it takes about this many to keep a large GPU busy.
constexpr std::size_t pixels_a_dispatch = std::size_t{1} << 20U;
/// This keeps a run short of the time after which a desktop's driver takes the GPU for hung.
constexpr std::size_t most_rays_a_run = std::size_t{1} << 22U;

struct SampleConstants {
    glm::uvec2 size;
    glm::vec2 jitter;
    std::uint32_t count;
    std::int32_t top;
    std::uint32_t is_first;
    std::uint32_t is_last;
    std::uint32_t notes_details;
    float first_throats;
};

/// What one dispatch paints: a list of pixels, or else a band of whole rows.
struct Part {
    std::span<const std::uint32_t> list;
    std::uint32_t top = 0;
    std::uint32_t count = 0;  ///< Of pixels.

    std::uint32_t pixel(std::uint32_t at, const Picture& picture) const {
        return list.empty() ? top * picture.width + at : list[at];
    }
};

/// A buffer that grows with what it has to hold.
template <class Item>
struct Room {
    const gpu::Buffer& for_at_least(std::size_t count, gpu::Device& device) {
        if (count > capacity) {
            capacity = std::bit_ceil(count);
            buffer = device.create_buffer({.bytes = capacity * sizeof(Item), .host_readable = is_on_host});
        }
        return buffer;
    }
    const Item* items() const { return reinterpret_cast<const Item*>(gpu::Device::contents(buffer).data()); }

    bool is_on_host = false;
    std::size_t capacity = 0;
    gpu::Buffer buffer;
};

/// The kernel writes these straight into the host's memory, so that they cross the bus while it traces.
struct Results {
    Part part;
    Room<glm::vec4> totals{.is_on_host = true};
    Room<PixelDetails> details{.is_on_host = true};

    void unpack(const Shot& shot, Picture& picture) const {
        const float share = 1.0F / static_cast<float>(shot.samples);
        tbb::parallel_for(tbb::blocked_range<std::size_t>(0, part.count, 16384), [&](const auto& range) {
            const glm::vec4* sums = totals.items();
            const PixelDetails* found = picture.details.empty() ? nullptr : details.items();
            for (std::size_t at = range.begin(); at < range.end(); ++at) {
                const std::size_t pixel = part.pixel(at, picture);
                picture.radiance[pixel] = share * glm::vec3(sums[at]);
                picture.unfinished[pixel] = static_cast<std::uint16_t>(sums[at].w);
                if (found != nullptr) picture.details[pixel] = found[at];
            }
        });
    }
};

class GpuPainter final : public Painter {
public:
    GpuPainter(const World& world, const Look& look, Precision precision)
        : world_(world),
          look_(look),
          precision_(precision),
          look_words_(upload_words(device_, pack(look, world))),
          lens_(device_.create_buffer({sizeof(Eye::lens)})) {
        load_world();
    }

    void paint(const Shot& shot, std::span<const std::uint32_t> pixels, Picture& picture) override {
        std::vector<Part> parts;
        for (std::size_t first = 0; first < pixels.size(); first += pixels_a_dispatch) {
            const auto list = pixels.subspan(first, std::min(pixels_a_dispatch, pixels.size() - first));
            parts.push_back({.list = list, .count = static_cast<std::uint32_t>(list.size())});
        }
        paint_parts(shot, parts, picture, [](double) {});
    }

    void paint_all(const Shot& shot, Picture& picture, const OnPainted& on_painted) override {
        const std::uint32_t rows = pixels_a_dispatch / picture.width / 4 * 4;
        std::vector<Part> parts;
        for (std::uint32_t top = 0; top < picture.height; top += rows) {
            parts.push_back({.top = top, .count = std::min(rows, picture.height - top) * picture.width});
        }
        paint_parts(shot, parts, picture, on_painted);
    }

    double gpu_seconds() const override { return gpu_seconds_; }

private:
    void load_world() {
        const PackedWorld packed = pack_for(device_, world_, precision_);
        world_words_ = upload_words(device_, packed.words);
        const WorldNote note = note_for(packed);
        if (kernel_ && note.specialisation == note_.specialisation) return;
        note_ = note;
        std::vector<std::uint32_t> constants = constants_for(note, features_of(look_));
        constants.push_back(limits_loops(device_) ? 1 : 0);
        using enum gpu::Slot;
        kernel_ = device_.compile_kernel(
            {precision_ == Precision::f64 ? std::span<const std::uint32_t>(paint_f64_spirv) : paint_f32_spirv,
             {texel_buffer, texel_buffer, uniform_buffer, texel_buffer, storage_buffer, storage_buffer, storage_buffer},
             {256, 1},
             std::move(constants)});
    }

    /// The CPU unpacks each part while the GPU traces the next.
    void paint_parts(const Shot& shot, std::span<const Part> parts, Picture& picture, const OnPainted& on_painted) {
        if (parts.empty()) return;
        if (std::exchange(world_.stepping, shot.stepping) != shot.stepping) load_world();
        std::array<glm::vec4, 5> narrow{};
        std::ranges::copy(shot.eye.lens, narrow.begin());
        device_.upload(lens_, 0,
                       precision_ == Precision::f64 ? std::as_bytes(std::span<const glm::dvec4>(shot.eye.lens))
                                                    : std::as_bytes(std::span<const glm::vec4>(narrow)));
        trace(shot, parts.front(), picture, results_[0], on_painted);
        for (std::size_t i = 1; i < parts.size(); ++i) {
            tbb::parallel_invoke([&] { results_[(i - 1) % 2].unpack(shot, picture); },
                                 [&] { trace(shot, parts[i], picture, results_[i % 2], on_painted); });
        }
        results_[(parts.size() - 1) % 2].unpack(shot, picture);
        if (limits_loops(device_)) finish_on_cpu(shot, parts, picture);
    }

    void trace(const Shot& shot, const Part& part, const Picture& picture, Results& results,
               const OnPainted& on_painted) {
        const bool has_details = !picture.details.empty();
        const bool is_band = part.list.empty();
        const std::uint32_t blocks = (picture.width + 7) / 8 * ((part.count / picture.width + 3) / 4);
        results.part = part;
        const gpu::Buffer& pixels = pixels_.for_at_least(is_band ? 1 : part.count, device_);
        const gpu::Buffer& sums = sums_.for_at_least(shot.samples > 1 ? part.count : 1, device_);
        const gpu::Buffer& totals = results.totals.for_at_least(part.count, device_);
        const gpu::Buffer& details = results.details.for_at_least(has_details ? part.count : 1, device_);
        device_.upload(pixels, 0, std::as_bytes(part.list));
        for (std::uint32_t first = 0, end = 0; first < shot.samples; first = end) {
            end = std::min<std::size_t>(shot.samples, first + most_rays_a_run / part.count);
            const std::uint32_t began = device_.mark();
            for (std::uint32_t sample = first; sample < end; ++sample) {
                device_.barrier();
                device_.dispatch(kernel_, {is_band ? 32 * blocks : part.count},
                                 {world_words_, look_words_, lens_, pixels, sums, totals, details},
                                 SampleConstants{.size = {picture.width, picture.height},
                                                 .jitter = jitter_of(sample, shot.seed),
                                                 .count = part.count,
                                                 .top = is_band ? static_cast<std::int32_t>(part.top) : -1,
                                                 .is_first = sample == 0,
                                                 .is_last = sample + 1 == shot.samples,
                                                 .notes_details = sample == 0 && has_details,
                                                 .first_throats = shot.eye.is_beyond_throat ? 1.0F : 0.0F});
            }
            const std::uint32_t ended = device_.mark();
            device_.run();
            gpu_seconds_ += device_.seconds_between(began, ended);
            on_painted(static_cast<double>(part.count) * (end - first) / shot.samples);
        }
    }

    void finish_on_cpu(const Shot& shot, std::span<const Part> parts, Picture& picture) {
        std::vector<std::uint32_t> unfinished;
        for (const Part& part : parts) {
            for (std::uint32_t at = 0; at < part.count; ++at) {
                const std::uint32_t pixel = part.pixel(at, picture);
                if (picture.unfinished[pixel] > 0) unfinished.push_back(pixel);
            }
        }
        if (unfinished.empty()) return;
        if (!cpu_painter_) cpu_painter_ = make_cpu_painter(world_, look_, precision_);
        cpu_painter_->paint(shot, unfinished, picture);
    }

    gpu::Device device_;
    World world_;
    Look look_;
    Precision precision_;
    gpu::Buffer look_words_;
    gpu::Buffer lens_;
    gpu::Buffer world_words_;
    WorldNote note_;
    gpu::Kernel kernel_;
    Room<std::uint32_t> pixels_;
    Room<glm::vec4> sums_;
    std::array<Results, 2> results_;
    std::unique_ptr<Painter> cpu_painter_;
    double gpu_seconds_ = 0;
};

}  // namespace

std::unique_ptr<Painter> make_gpu_painter(const World& world, const Look& look, Precision precision) {
    return std::make_unique<GpuPainter>(world, look, precision);
}

}  // namespace fieldloom::optics
