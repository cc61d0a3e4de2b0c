#include "fieldloom/audio/dsp/bed.hpp"

#include <numbers>
#include <utility>

#include "fieldloom/audio/mix/mixdown.hpp"

namespace fieldloom::audio::dsp {
namespace {

constexpr double radians_per_degree = std::numbers::pi / 180;
/// Nearer to the listener than this, a talker has less and less of a direction.
constexpr double head_m = 0.2;
/// Left and right are microphones that face sideways, a little wider than cardioids. At this scale a talker is within
/// 1 dB of their loudness in the mix, wherever they are.
constexpr float fold_width = 0.7F;
constexpr float fold_scale = 0.9F;

Position centre_of(const ChainSetup& setup) {
    if (setup.viewpoint.position) return *setup.viewpoint.position;
    const auto known =
        std::ranges::count_if(setup.sources, [](const SourceSetup& source) { return source.position.has_value(); });
    Position centre{};
    for (const SourceSetup& source : setup.sources) {
        if (!source.position || known < 2) continue;
        for (std::size_t axis = 0; axis < 3; ++axis)
            centre[axis] += (*source.position)[axis] / static_cast<double>(known);
    }
    return centre;
}

bool is_spread(const SourceSetup& source) {
    return source.in_mix && !source.always_open && !source.position;
}

}  // namespace

Bed::Bed(const ChainSetup& setup)
    : centre_(centre_of(setup)),
      facing_(setup.viewpoint.facing_degrees * radians_per_degree),
      glide_(step_size / (0.07F * setup.sample_rate)),
      places_(setup.sources.size()),
      limiter_(setup.sample_rate, db_to_amplitude(mix_ceiling_dbtp), sum_.size()) {
    const auto gaps = static_cast<double>(std::ranges::count_if(setup.sources, is_spread) - 1);
    const double apart = std::min(60.0, 150 / std::max(1.0, gaps)) * radians_per_degree;
    double next = apart * gaps / 2;
    for (std::size_t index = 0; index < places_.size(); ++index) {
        const SourceSetup& source = setup.sources[index];
        const double azimuth = facing_ + (is_spread(source) ? std::exchange(next, next - apart) : 0);
        steer(index, source.position.value_or(
                         Position{centre_[0] + std::cos(azimuth), centre_[1] + std::sin(azimuth), centre_[2]}));
        Place& place = places_[index];
        for (std::size_t axis = 0; axis < 3; ++axis) place.from[axis] = place.to[axis] = place.target[axis];
    }
}

void Bed::steer(std::size_t source, const Position& talker) noexcept {
    const double x = talker[0] - centre_[0];
    const double y = talker[1] - centre_[1];
    const double z = talker[2] - centre_[2];
    const double distance = std::sqrt(x * x + y * y + z * z);
    if (!std::isfinite(distance)) return;
    const std::array turned{y * std::cos(facing_) - x * std::sin(facing_), z,
                            x * std::cos(facing_) + y * std::sin(facing_)};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        places_[source].target[axis].store(static_cast<float>(turned[axis] / std::max(head_m, distance)),
                                           std::memory_order_relaxed);
    }
}

void Bed::add(std::size_t source, const Step& part) noexcept {
    const Place& place = places_[source];
    add_ramped(part, 1, 1, sum_[0]);
    for (std::size_t axis = 0; axis < 3; ++axis) add_ramped(part, place.from[axis], place.to[axis], sum_[1 + axis]);
}

void Bed::finish(Channels& out) noexcept {
    for (std::size_t i = 0; i < step_size; ++i) {
        sum_[4][i] = fold_scale * (sum_[0][i] + fold_width * sum_[1][i]);
        sum_[5][i] = fold_scale * (sum_[0][i] - fold_width * sum_[1][i]);
    }
    out = std::exchange(sum_, {});
    const std::array<std::span<float>, 6> channels{out[0], out[1], out[2], out[3], out[4], out[5]};
    limiter_.process(channels);

    for (Place& place : places_) {
        place.from = place.to;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const float target = place.target[axis].load(std::memory_order_relaxed);
            const float left = target - place.to[axis];
            place.to[axis] = std::abs(left) < 1e-4F ? target : place.to[axis] + glide_ * left;
        }
    }
}

}  // namespace fieldloom::audio::dsp
