#include "fieldloom/optics/schedule/probes.hpp"

#include <algorithm>
#include <glm/mat2x2.hpp>
#include <glm/mat2x3.hpp>
#include <glm/mat3x2.hpp>
#include <glm/matrix.hpp>

namespace fieldloom::optics::schedule {
namespace {

using glm::dvec2;
using glm::dvec3;

constexpr double close_enough_px = 0.4;
constexpr double arrival_px = 2;
constexpr int most_tries = 9;

constexpr std::size_t most_further_images = 2;

World without_objects(const World& world) {
    return {.media = world.media, .portals = world.portals, .escape_radius = world.escape_radius};
}

/// From the anchor to the ray, and across the ray even where that ends short of it, as at a horizon.
dvec3 miss_of(const RayEnd& end, dvec3 anchor) {
    const dvec3 miss = end.closest_point - anchor;
    const bool ends_short = distance(end.position, anchor) <= 1.0001 * end.closest_approach;
    return ends_short ? miss - end.direction * dot(miss, end.direction) : miss;
}

/// Turns a small offset beside the anchor into pixels.
glm::dmat3x2 inverse_of(const glm::dmat2x3& slopes) {
    return inverse(transpose(slopes) * slopes) * transpose(slopes);
}

/// Sets the reach and the risk from the size of the subject's image, which a lens may have squeezed to a sliver.
void appraise(Probe& probe, const Subject& subject, AnchorRole role, const glm::dmat2x3& slopes) {
    const glm::dmat3x2 image = inverse_of(slopes) * subject.axes;
    const dvec2 half_size = abs(image[0]) + abs(image[1]) + abs(image[2]);
    double narrowest = 2 * std::min(half_size.x, half_size.y);
    for (int axis = 0; axis < 3; ++axis) {
        if (length(image[axis]) < 1e-6) continue;
        const dvec3 spans = abs(normalize(dvec2(-image[axis].y, image[axis].x)) * image);
        narrowest = std::min(narrowest, 2 * (spans.x + spans.y + spans.z));
    }
    constexpr double side = tile_side;
    constexpr double one_pixel = 1 / (side * side);
    const bool slips_between_samples = narrowest < 1.5 * side;
    probe.reach_px = dvec2(slips_between_samples ? arrival_px : 0.5);
    if (!probe.arrived) return;
    if (slips_between_samples) {
        const double longest = 2 * std::max(half_size.x, half_size.y);
        probe.risk = static_cast<float>(std::clamp(narrowest * std::min(longest, side) * one_pixel, one_pixel, 0.5));
    } else if (role == AnchorRole::corner) {
        probe.risk = one_pixel;  // A corner can poke into a tile past all four of its samples.
    } else if (role != AnchorRole::centroid &&
               (probe.end.boundaries > 1 || probe.end.throats + probe.end.portals > 0)) {
        probe.risk = one_pixel / 16;
    }
}

}  // namespace

std::vector<std::uint32_t> tiles_touched(const Probe& probe, dvec2 screen, const TileGrid& grid) {
    std::vector<std::uint32_t> tiles;
    for (const dvec2 side : {dvec2(-1, -1), dvec2(1, -1), dvec2(-1, 1), dvec2(1, 1)}) {
        const dvec2 place = screen + side * probe.reach_px;
        if (!grid.contains(place)) continue;
        const glm::uvec2 pixel(place);
        const std::uint32_t tile = grid.tile_at(pixel.x / tile_side, pixel.y / tile_side);
        if (std::ranges::count(tiles, tile) == 0) tiles.push_back(tile);
    }
    return tiles;
}

struct Prober::Shot {
    enum class State { flying, landed, lost };

    std::uint32_t anchor = 0;
    dvec3 target{0};
    dvec2 screen{0};
    std::optional<glm::dmat2x3> slopes;  ///< Of the miss, for a pixel across and down. Without them, they are measured.
    int tries = 0;
    dvec2 best_screen{0};
    dvec3 best_miss{0};

    double pixel_size() const { return std::max(length((*slopes)[0]), length((*slopes)[1])); }

    /// Takes the miss at `screen`, and moves on.
    State correct(dvec3 miss, bool slopes_are_fresh, double longest_step_px) {
        const dvec2 moved = screen - best_screen;
        if (tries > 0 && !slopes_are_fresh) {
            *slopes += outerProduct(miss - best_miss - *slopes * moved, moved) / dot(moved, moved);
        }
        const bool is_better = tries == 0 || length(miss) < length(best_miss);
        if (is_better) std::tie(best_screen, best_miss) = std::pair(screen, miss);
        dvec2 step = -(inverse_of(*slopes) * best_miss);
        if (!std::isfinite(step.x + step.y)) return State::lost;
        const double limit = is_better ? longest_step_px : length(moved) / 2;
        const bool has_landed = length(step) < close_enough_px;
        if (length(step) > limit) step *= limit / length(step);
        screen = best_screen + step;
        if (has_landed) return State::landed;
        // Broyden's estimate goes astray where a lens turns the ray far.
        if (++tries == most_tries / 2) slopes.reset();
        return tries < most_tries ? State::flying : State::lost;
    }
};

Prober::Prober(const World& world, const CpuTracer& tracer)
    : world_(world), tracer_(tracer), aiming_tracer_(without_objects(world), Precision::f32) {}

std::size_t Prober::scout(const Sight& sight, std::size_t most_rays) {
    sight_ = sight;
    pinhole_ = Pinhole(sight.camera, sight.grid);
    scouts_ = Scouts(world_, aiming_tracer_, sight, most_rays);
    return scouts_.rays();
}

Prober::Allowance Prober::allowance(std::span<const Anchor> anchors) const {
    const std::size_t count = distinct(anchors).size();
    return {3 * count, (count + 1) * (scouts_.rays() == 0 ? 6 : 16)};
}

/// Every anchor's second image comes before any third.
std::vector<Prober::Shot> Prober::further_shots(std::span<const Shot> wanted, std::span<const Shot> landed) const {
    std::array<std::vector<Shot>, most_further_images> by_rank;
    for (const Shot& first : wanted) {
        std::vector<dvec2> known;
        for (const Shot& shot : landed) {
            if (shot.anchor == first.anchor) known.push_back(shot.screen);
        }
        const std::vector<dvec2> starts = scouts_.starts_for(first.target, known);
        for (std::size_t rank = 0; rank < std::min(starts.size(), by_rank.size()); ++rank) {
            by_rank[rank].push_back({first.anchor, first.target, starts[rank]});
        }
    }
    std::vector<Shot> shots;
    for (const auto& ranked : by_rank) shots.insert(shots.end(), ranked.begin(), ranked.end());
    return shots;
}

/// All shots go in step, so that they fill the tracer's lanes. A ray is kept back for each that lands.
void Prober::aim(std::vector<Shot> shots, std::vector<Shot>& landed, std::size_t& rays_left) const {
    const double margin_px = sight_.grid.height / 2.0;
    while (true) {
        std::erase_if(shots, [&](const Shot& shot) { return !pinhole_.is_near_screen(shot.screen, margin_px); });
        std::vector<Ray> rays;
        for (std::size_t i = 0; i < shots.size(); ++i) {
            const Shot& shot = shots[i];
            if (rays.size() + (shot.slopes ? 1 : 3) + i + 1 > rays_left) {
                shots.resize(i);
                break;
            }
            rays.push_back(sight_.ray_at(shot.screen, shot.target));
            if (shot.slopes) continue;
            for (const dvec2 offset : {dvec2(0.25, 0), dvec2(0, 0.25)})
                rays.push_back(sight_.ray_at(shot.screen + offset, shot.target));
        }
        if (rays.empty()) return;
        rays_left -= rays.size();
        const std::vector<RayEnd> ends = aiming_tracer_.trace(rays, probe_stepping);
        std::vector<Shot> flying;
        const RayEnd* end = ends.data();
        for (Shot& shot : shots) {
            const bool looks_away = end->closest_approach >= 0.9999 * distance(shot.target, pinhole_.position);
            const dvec3 miss = miss_of(*end++, shot.target);
            const bool measures = !shot.slopes;
            if (measures) {
                shot.slopes =
                    glm::dmat2x3(miss_of(end[0], shot.target) - miss, miss_of(end[1], shot.target) - miss) * 4.0;
                end += 2;
            }
            const Shot::State state = looks_away ? Shot::State::lost : shot.correct(miss, measures, margin_px / 2);
            if (state == Shot::State::flying) flying.push_back(shot);
            if (state != Shot::State::landed || !sight_.grid.contains(shot.screen)) continue;
            const bool is_known = std::ranges::any_of(landed, [&](const Shot& other) {
                return other.anchor == shot.anchor && distance(other.screen, shot.screen) < arrival_px;
            });
            if (is_known) continue;
            landed.push_back(shot);
            --rays_left;
        }
        shots = std::move(flying);
    }
}

std::vector<std::uint32_t> Prober::distinct(std::span<const Anchor> anchors) const {
    std::vector<std::uint32_t> kept;
    const double apart = arrival_px * distance(anchors[0].point, pinhole_.position) / pinhole_.focal_px;
    for (std::uint32_t anchor = 0; anchor < anchors.size(); ++anchor) {
        const auto is_near = [&](std::uint32_t other) {
            const dvec3 offset = anchors[other].point - anchors[anchor].point;
            return dot(offset, offset) < apart * apart;
        };
        if (std::ranges::none_of(kept, is_near)) kept.push_back(anchor);
    }
    return kept;
}

Prober::Findings Prober::probe(const Subject& subject, std::span<const Anchor> anchors, std::size_t most_rays) const {
    std::vector<Shot> wanted;
    std::vector<Shot> shots;
    for (const std::uint32_t anchor : distinct(anchors)) {
        const dvec3 target = anchors[anchor].point;
        wanted.push_back({anchor, target});
        const std::optional<dvec2> screen = pinhole_.project(target);
        if (!screen) continue;
        const auto slope = [&](dvec2 offset) {
            return (pinhole_.direction_at(*screen + offset) - pinhole_.direction_at(*screen - offset)) *
                   (distance(target, pinhole_.position) / 2);
        };
        shots.push_back({anchor, target, *screen, glm::dmat2x3(slope({1, 0}), slope({0, 1}))});
    }
    std::size_t rays_left = most_rays;
    std::vector<Shot> landed;
    aim(std::move(shots), landed, rays_left);
    aim(further_shots(wanted, landed), landed, rays_left);

    std::vector<Ray> rays;
    rays.reserve(landed.size());
    for (const Shot& shot : landed) rays.push_back(sight_.ray_at(shot.screen, shot.target));
    const std::vector<RayEnd> ends = tracer_.trace(rays, probe_stepping);
    Findings findings{.rays = most_rays - rays_left};
    for (std::size_t i = 0; i < landed.size(); ++i) {
        const Shot& shot = landed[i];
        Probe probe{shot.anchor, shot.screen, rays[i], ends[i]};
        probe.arrived = (subject.kind == SubjectKind::object && probe.end.object == subject.index) ||
                        probe.end.closest_approach <= arrival_px * shot.pixel_size() ||
                        (anchors[shot.anchor].role == AnchorRole::throat && probe.end.throats > 0);
        appraise(probe, subject, anchors[shot.anchor].role, *shot.slopes);
        findings.probes.push_back(probe);
    }
    return findings;
}

}  // namespace fieldloom::optics::schedule
