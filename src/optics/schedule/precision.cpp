#include "fieldloom/optics/schedule/precision.hpp"

#include <algorithm>
#include <numeric>

namespace fieldloom::optics::schedule {
namespace {

constexpr std::size_t most_rays = 24;
/// A metric is stepped all the way out to the escape radius. These keep a far camera's profile to a fraction of a
/// second.
constexpr double most_fine_steps_a_radius = 16384;
constexpr std::uint32_t most_steps = 1U << 19U;

}  // namespace

RiskTerms risk_terms(const RayEnd& end, const RayEnd& finer, const RayEnd& reference, double thickness) {
    const auto share = [&](double error) { return std::min(1.0, error / thickness); };
    const auto count = [](bool differs) { return differs ? 1.0 : 0.0; };
    const bool both_hit = end.outcome == Outcome::hit && reference.outcome == Outcome::hit;
    return {count(end.object != reference.object || end.outcome != reference.outcome),
            count(end.media != reference.media || end.throats % 2 != reference.throats % 2),
            count(end.portals != reference.portals || end.throats != reference.throats),
            count(end.boundaries != reference.boundaries),
            both_hit ? share(std::abs(end.length - reference.length)) : 0,
            both_hit ? std::atan2(length(cross(end.normal, reference.normal)), dot(end.normal, reference.normal)) : 0,
            share(distance(end.closest_point, reference.closest_point)),
            count(end.object != finer.object || end.outcome != finer.outcome)};
}

double fine_step_of(const World& world, const Stepping& stepping) {
    double step = world.escape_radius / 256;
    double least = 0;
    for (const Medium& medium : world.media) {
        const glm::dvec3 reach = bounds_of(medium).high - medium.center;
        const double radius = std::min({reach.x, reach.y, reach.z});
        step = std::min(step, (medium.kind == MediumKind::eigenmode ? medium.radius : radius) / 256);
        if (is_metric(medium.kind)) least = world.escape_radius / most_fine_steps_a_radius;
    }
    return std::max(least, stepping.fixed_step > 0 ? stepping.fixed_step : step);
}

PrecisionProfile profile_of(const Subject& subject, std::span<const Probe> probes, const CpuTracer& tracer,
                            double fine_step, double epsilon) {
    std::vector<Ray> rays;
    for (const Probe& probe : probes) {
        if (probe.arrived && rays.size() < most_rays) rays.push_back(probe.ray);
    }
    const auto trace = [&](double step) { return tracer.trace(rays, {.fixed_step = step, .max_steps = most_steps}); };
    PrecisionProfile profile{.reference_step = fine_step / 4};
    const std::vector<RayEnd> reference = trace(profile.reference_step);
    std::vector<RayEnd> finer = reference;
    bool holds = true;
    double step = fine_step;
    for (std::size_t index = profile.levels.size(); index-- > 0; step *= 8) {
        PrecisionProfile::Level& level = profile.levels[index];
        level.step = step;
        std::vector<RayEnd> ends = trace(step);
        for (std::size_t i = 0; i < ends.size(); ++i) {
            const RiskTerms terms = risk_terms(ends[i], finer[i], reference[i], subject.thickness());
            const double risk = std::accumulate(terms.begin(), terms.end(), 0.0);
            if (risk > level.risk) level = {step, terms, risk};
        }
        holds = holds && level.risk < epsilon;
        if (holds) profile.required = index;
        finer = std::move(ends);
    }
    return profile;
}

}  // namespace fieldloom::optics::schedule
