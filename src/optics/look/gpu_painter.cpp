#include <tbb/parallel_for.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "fieldloom/core/error.hpp"
#include "fieldloom/gpu/device.hpp"
#include "fieldloom/optics/look/live.hpp"
#include "fieldloom/optics/look/painter.hpp"

namespace fieldloom::optics {
namespace {

constexpr std::uint32_t paint_f32_spirv[] = {
#include "paint_f32.comp.inc"
};
constexpr std::uint32_t paint_f64_spirv[] = {
#include "paint_f64.comp.inc"
};

/// Both keep a run short of the time after which a desktop's driver takes the GPU for hung.
constexpr std::size_t most_pixels_a_dispatch = std::size_t{1} << 21U;
constexpr std::size_t most_rays_a_run = std::size_t{1} << 22U;

struct SampleConstants {
    glm::uvec2 size;
    glm::vec2 jitter;
    std::uint32_t count;
    std::uint32_t is_first;
    std::uint32_t notes_details;
    float first_throats;
};

/// What a kernel writes for each pixel of a list, and its copy on the host.
template <class Item>
struct Results {
    void make_room(gpu::Device& device, std::size_t count) {
        if (count <= room) return;
        room = std::bit_ceil(count);
        written = device.create_buffer({room * sizeof(Item)});
        copied = device.create_buffer({.bytes = room * sizeof(Item), .host_readable = true});
    }
    const Item* items() const { return reinterpret_cast<const Item*>(gpu::Device::contents(copied).data()); }

    std::size_t room = 0;
    gpu::Buffer written;
    gpu::Buffer copied;
};

class GpuPainter final : public Painter {
public:
    GpuPainter(const World& world, const Look& look, Precision precision)
        : world_(world),
          precision_(precision),
          look_features_(features_of(look)),
          look_words_(upload_words(pack(look, world))),
          lens_(device_.create_buffer({sizeof(Eye::lens)})),
          pixels_(device_.create_buffer({most_pixels_a_dispatch * sizeof(std::uint32_t)})) {
        load_world();
    }

    void paint(const Shot& shot, std::span<const std::uint32_t> pixels, Picture& picture) override {
        if (std::exchange(world_.stepping, shot.stepping) != shot.stepping) load_world();
        std::array<glm::vec4, 5> narrow{};
        std::ranges::copy(shot.eye.lens, narrow.begin());
        device_.upload(lens_, 0,
                       precision_ == Precision::f64 ? std::as_bytes(std::span<const glm::dvec4>(shot.eye.lens))
                                                    : std::as_bytes(std::span<const glm::vec4>(narrow)));
        for (std::size_t first = 0; first < pixels.size(); first += most_pixels_a_dispatch) {
            paint_part(shot, pixels.subspan(first, std::min(most_pixels_a_dispatch, pixels.size() - first)), picture);
        }
        if (pixels.empty()) device_.run();
    }

    double gpu_seconds() const override { return gpu_seconds_; }

private:
    gpu::Buffer upload_words(std::span<const std::uint32_t> words) {
        if (words.size() / 4 > device_.limits().buffer_texels)
            throw core::Failure("the scene is too large for this GPU");
        gpu::Buffer buffer = device_.create_buffer({words.size_bytes(), gpu::Format::rgba32_uint});
        device_.upload(buffer, 0, std::as_bytes(words));
        return buffer;
    }

    void load_world() {
        const PackedWorld packed = pack(world_, precision_);
        world_words_ = upload_words(packed.words);
        const WorldNote note = note_for(packed);
        if (kernel_ && note.specialisation == note_.specialisation) return;
        note_ = note;
        using enum gpu::Slot;
        kernel_ = device_.create_kernel(
            {precision_ == Precision::f64 ? std::span<const std::uint32_t>(paint_f64_spirv) : paint_f32_spirv,
             {texel_buffer, texel_buffer, uniform_buffer, texel_buffer, storage_buffer, storage_buffer},
             {256, 1},
             constants_for(note, look_features_)});
    }

    void paint_part(const Shot& shot, std::span<const std::uint32_t> pixels, Picture& picture) {
        const bool has_details = !picture.details.empty();
        const auto count = static_cast<std::uint32_t>(pixels.size());
        sums_.make_room(device_, count);
        details_.make_room(device_, has_details ? count : 1);
        device_.upload(pixels_, 0, std::as_bytes(pixels));
        for (std::uint32_t sample = 0; sample < shot.samples;) {
            const std::uint32_t end = std::min<std::size_t>(shot.samples, sample + most_rays_a_run / count);
            device_.barrier();
            const std::uint32_t began = device_.mark();
            for (; sample < end; ++sample) {
                device_.dispatch(kernel_, {count},
                                 {world_words_, look_words_, lens_, pixels_, sums_.written, details_.written},
                                 SampleConstants{{picture.width, picture.height},
                                                 jitter_of(sample, shot.seed),
                                                 count,
                                                 sample == 0,
                                                 sample == 0 && has_details,
                                                 shot.eye.is_beyond_throat ? 1.0F : 0.0F});
                device_.barrier();
            }
            const std::uint32_t ended = device_.mark();
            if (end == shot.samples) device_.copy(sums_.written, sums_.copied);
            if (end == shot.samples && has_details) device_.copy(details_.written, details_.copied);
            device_.run();
            gpu_seconds_ += device_.seconds_between(began, ended);
        }
        const glm::vec4* sums = sums_.items();
        const PixelDetails* details = details_.items();
        const float share = 1.0F / static_cast<float>(shot.samples);
        tbb::parallel_for(tbb::blocked_range<std::size_t>(0, count, 16384), [&](const auto& range) {
            for (std::size_t at = range.begin(); at < range.end(); ++at) {
                picture.radiance[pixels[at]] = share * glm::vec3(sums[at]);
                picture.unfinished[pixels[at]] = static_cast<std::uint16_t>(sums[at].w);
                if (has_details) picture.details[pixels[at]] = details[at];
            }
        });
    }

    gpu::Device device_;
    World world_;
    Precision precision_;
    std::uint32_t look_features_;
    gpu::Buffer look_words_;
    gpu::Buffer lens_;
    gpu::Buffer pixels_;
    gpu::Buffer world_words_;
    WorldNote note_;
    gpu::Kernel kernel_;
    Results<glm::vec4> sums_;
    Results<PixelDetails> details_;
    double gpu_seconds_ = 0;
};

}  // namespace

std::unique_ptr<Painter> make_gpu_painter(const World& world, const Look& look, Precision precision) {
    return std::make_unique<GpuPainter>(world, look, precision);
}

}  // namespace fieldloom::optics
