#include "fieldloom/optics/schedule/scouts.hpp"

#include <algorithm>
#include <numbers>

namespace fieldloom::optics::schedule {
namespace {

using glm::dvec2;
using glm::dvec3;

constexpr std::size_t most_fans = 4;
constexpr int spokes = 12;
constexpr int rings = 7;

struct Lens {
    dvec3 center;
    double radius;
    bool is_metric;
};

/// What may show a thing twice.
std::vector<Lens> lenses_of(const World& world) {
    std::vector<Lens> lenses;
    for (const Medium& medium : world.media) {
        if (medium.kind == MediumKind::eigenmode && std::abs(medium.amplitude) * medium.radius < 0.2) continue;
        const dvec3 reach = bounds_of(medium).high - medium.center;
        lenses.push_back({medium.center, std::max({reach.x, reach.y, reach.z}), is_metric(medium.kind)});
    }
    for (const Portal& portal : world.portals) {
        for (const PortalMouth& mouth : {portal.a, portal.b}) lenses.push_back({mouth.center, portal.radius, false});
    }
    return lenses;
}

/// A metric's rings crowd about the photon sphere, and then spread out to where its weak field still shows images.
std::array<double, rings> rings_of(const Lens& lens, double radius_px, const TileGrid& grid) {
    std::array<double, rings> radii{0.12, 0.28, 0.44, 0.6, 0.74, 0.86, 0.96};
    if (lens.is_metric) {
        const double growth = std::cbrt(std::max(12.0, 0.45 * grid.height / radius_px) / 3.1);
        radii = {0.8, 1.8, 2.6, 3.1, 3.1 * growth, 3.1 * growth * growth, 3.1 * growth * growth * growth};
    }
    for (double& radius : radii) radius *= radius_px;
    return radii;
}

/// Keeps the ends, the jumps, and a point for each 10 degrees of turn.
void thin_out(std::vector<PathPoint>& path) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < path.size(); ++i) {
        if (i == 0 || i + 1 == path.size() || path[i].follows_jump || path[i + 1].follows_jump ||
            dot(path[kept - 1].direction, path[i + 1].direction) < 0.985) {
            path[kept++] = path[i];
        }
    }
    path.resize(kept);
}

double distance_to(std::span<const PathPoint> path, dvec3 point) {
    double least = INFINITY;
    for (std::size_t i = 1; i < path.size(); ++i) {
        const dvec3 chord = path[i].position - path[i - 1].position;
        if (path[i].follows_jump || chord == dvec3(0)) continue;
        const dvec3 offset = point - path[i - 1].position;
        const dvec3 miss = offset - chord * std::clamp(dot(offset, chord) / dot(chord, chord), 0.0, 1.0);
        least = std::min(least, dot(miss, miss));
    }
    return std::sqrt(least);
}

}  // namespace

Scouts::Scouts(const World& world, const CpuTracer& tracer, const Sight& sight, std::size_t most_rays) {
    const Pinhole pinhole(sight.camera, sight.grid);
    std::vector<Lens> lenses = lenses_of(world);
    const auto angle = [&](const Lens& lens) {
        return std::min(1.0, lens.radius / distance(lens.center, pinhole.position));
    };
    std::ranges::stable_sort(lenses, std::greater(), angle);
    for (const Lens& lens : lenses) {
        if (fans_.size() == most_fans || rays_ + spokes * rings > most_rays) break;
        const bool is_around = angle(lens) == 1;
        const auto center_px = is_around ? pinhole.middle() : pinhole.project(lens.center);
        if (!center_px) continue;
        const double radius_px = is_around ? length(pinhole.middle()) : angle(lens) * pinhole.focal_px;
        Fan fan{lens.center, *center_px};
        for (const double ring_px : rings_of(lens, radius_px, sight.grid)) {
            for (int spoke = 0; spoke < spokes; ++spoke) {
                const double turn = 2 * std::numbers::pi * spoke / spokes;
                fan.places.push_back(*center_px + ring_px * dvec2(std::cos(turn), std::sin(turn)));
            }
        }
        send(std::move(fan), tracer, sight);
    }
}

void Scouts::send(Fan fan, const CpuTracer& tracer, const Sight& sight) {
    std::vector<Ray> rays;
    for (const dvec2 place : fan.places) {
        if (sight.grid.contains(place)) rays.push_back(sight.ray_at(place));
    }
    if (rays.empty()) return;
    std::vector<std::vector<PathPoint>> paths;
    tracer.trace(rays, probe_stepping, paths);
    auto next = paths.begin();
    for (const dvec2 place : fan.places) {
        fan.paths.push_back(sight.grid.contains(place) ? std::move(*next++) : std::vector<PathPoint>());
        thin_out(fan.paths.back());
    }
    rays_ += rays.size();
    fans_.push_back(std::move(fan));
}

std::vector<dvec2> Scouts::starts_for(dvec3 target, std::span<const dvec2> known) const {
    std::vector<std::pair<double, dvec2>> starts;
    for (const Fan& fan : fans_) {
        std::array<double, spokes * rings> misses{};
        for (std::size_t i = 0; i < misses.size(); ++i) misses[i] = distance_to(fan.paths[i], target);
        for (int i = 0; i < spokes * rings; ++i) {
            const int ring = i / spokes * spokes;
            const double beside =
                std::min({misses[ring + (i + 1) % spokes], misses[ring + (i + spokes - 1) % spokes],
                          misses[i < spokes ? i : i - spokes], misses[i + spokes < spokes * rings ? i + spokes : i]});
            if (misses[i] > beside || misses[i] >= 0.7 * distance(target, fan.center)) continue;
            const bool is_known = std::ranges::any_of(known, [&](dvec2 image) {
                return distance(image, fan.places[i]) < 0.5 * distance(image, fan.center_px);
            });
            if (!is_known) starts.emplace_back(misses[i], fan.places[i]);
        }
    }
    std::ranges::stable_sort(starts, {}, [](const auto& start) { return start.first; });
    std::vector<dvec2> places(starts.size());
    std::ranges::transform(starts, places.begin(), [](const auto& start) { return start.second; });
    return places;
}

}  // namespace fieldloom::optics::schedule
