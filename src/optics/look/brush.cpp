#include "fieldloom/optics/look/brush.hpp"

#include "fieldloom/optics/look/fetching.hpp"

namespace fieldloom::optics {
namespace FIELDLOOM_LANES {
namespace {

struct Shading : Fetching {
#include "fieldloom/optics/look/shaders/camera.glsl"
#include "fieldloom/optics/shared/ending.glsl"
// It needs the ending.
#include "fieldloom/optics/look/shaders/shading.glsl"
};

FUNCTION Vec3 load_vector(const Column<float>* columns, std::size_t at) {
    return {load(columns[0] + at), load(columns[1] + at), load(columns[2] + at)};
}

FUNCTION void store_vector(Vec3 vector, Column<float>* columns, std::size_t at) {
    store(vector.x, columns[0] + at);
    store(vector.y, columns[1] + at);
    store(vector.z, columns[2] + at);
}

FUNCTION Shading::Ending load_ending(const EndBatch<float>& ends, std::size_t at) {
    Shading::Ending ending;
    ending.outcome = load(ends.outcome + at);
    ending.object = load(ends.object + at);
    ending.position = load_vector(ends.position, at);
    ending.direction = load_vector(ends.direction, at);
    ending.normal = load_vector(ends.normal, at);
    ending.u = load(ends.u + at);
    ending.v = load(ends.v + at);
    ending.color = load_vector(ends.color, at);
    ending.path_length = load(ends.path_length + at);
    ending.throats = load(ends.throats + at);
    ending.portals = load(ends.portals + at);
    ending.energy = load(ends.energy + at);
    ending.angular_momentum = load(ends.angular_momentum + at);
    return ending;
}

}  // namespace
}  // namespace FIELDLOOM_LANES

using namespace FIELDLOOM_LANES;

template <InstructionSet Set>
void BrushStages<Set>::aim(const Brush& brush, Canvas& canvas, RayBatch<float>& rays) {
    Shading::Lens lens;
    __builtin_memcpy(&lens, brush.lens, sizeof lens);
    for (std::size_t at = 0; at < brush.count; at += lane_count) {
        const auto offset = [&](int axis) {
            return (load(canvas.place[axis] + at) + brush.jitter_px[axis]) * brush.pixel_side;
        };
        const Shading::Aim aim = Shading().aim_at(lens, offset(0), offset(1));
        store_vector(xyz(lens.position), rays.origin, at);
        store_vector(aim.direction, rays.direction, at);
        store(select(aim.is_bound, 1, 0), rays.is_bound + at);
        store(aim.frequency, canvas.frequency + at);
    }
}

template <InstructionSet Set>
void BrushStages<Set>::shade(const Brush& brush, const EndBatch<float>& ends, Canvas& canvas) {
    Shading shading{{brush.look_words, brush.word_count}};
    for (std::size_t at = 0; at < brush.count; at += lane_count) {
        const Shading::Ending ending = load_ending(ends, at);
        const Shading::Shade shade = shading.shade_of(ending, load(canvas.frequency + at), brush.first_throats, 0);
        store_vector(shade.light, canvas.light, at);
        store_vector(shade.sunlight, canvas.sunlight, at);
        store_vector(shade.normal, canvas.normal, at);
        store(shade.shift, canvas.shift + at);
        store(shade.pixel_class, canvas.pixel_class + at);
        if (!brush.has_shadows) continue;
        store(select(shading.may_be_shadowed(shade), 1, 0), canvas.may_be_shadowed + at);
        store_vector(shading.shadow_origin(ending, shade), canvas.shadow_origin, at);
        store_vector(shading.shadow_direction(shade, brush.jitter_px[0], brush.jitter_px[1]), canvas.shadow_direction,
                     at);
    }
}

template <InstructionSet Set>
void BrushStages<Set>::add_sample(const Brush& brush, Canvas& canvas) {
    Shading shading{};
    for (std::size_t at = 0; at < brush.count; at += lane_count) {
        Vec3 sunlight = load_vector(canvas.sunlight, at);
        if (brush.has_shadows) {
            sunlight *= shading.sunshine(load(canvas.shadow_outcome + at), load_vector(canvas.shadow_end, at),
                                         load_vector(canvas.shadow_direction, at));
        }
        const Vec3 radiance = shading.radiance_of(load_vector(canvas.light, at) + sunlight);
        store_vector(load_vector(canvas.sum, at) + radiance, canvas.sum, at);
        const Mask is_unfinished = load(canvas.pixel_class + at) == Shading::class_out_of_steps;
        store(load(canvas.unfinished + at) + select(is_unfinished, 1, 0), canvas.unfinished + at);
    }
}

template struct BrushStages<instruction_set>;

}  // namespace fieldloom::optics
