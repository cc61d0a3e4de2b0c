#include "fieldloom/optics/schedule/report.hpp"

#include <fmt/core.h>

#include <numeric>

#include "fieldloom/optics/schedule/hash.hpp"

namespace fieldloom::optics::schedule {
namespace {

using core::Value;

template <class Enum, std::size_t Count>
Value named(Enum value, const std::array<std::string_view, Count>& names) {
    return names[static_cast<std::size_t>(value)];
}

Value list_of(glm::dvec3 point) {
    return Value::List{point.x, point.y, point.z};
}

Value list_of(const std::vector<std::uint32_t>& numbers) {
    return Value::List(numbers.begin(), numbers.end());
}

std::vector<Anchor> all_anchors(const SubjectObserver& observer, const World& world) {
    return observer.anchors.empty() ? anchors_of(observer.subject, world) : observer.anchors;
}

/// One at a time, since a list in braces would copy each value and take the compiler far longer.
struct Record {
    Value::Map map;

    Record& operator()(std::string_view key, Value value) {
        map.emplace(key, std::move(value));
        return *this;
    }
};

Value describe_probe(const Probe& probe, const TileGrid& grid, const World& world) {
    const RayEnd& end = probe.end;
    Value::List media;
    for (std::size_t i = 0; i < world.media.size(); ++i) {
        if ((end.media >> i % 24 & 1U) != 0) media.emplace_back(world.media[i].id);
    }
    const bool has_object = end.object >= 0 && end.object < std::ssize(world.objects);
    Record record;
    record("anchor", probe.anchor)("screen", Value::List{probe.screen.x, probe.screen.y})("arrived", probe.arrived);
    record("outcome", named(end.outcome, outcome_names));
    record("object", has_object ? Value(world.objects[end.object].id) : Value());
    record("media", std::move(media))("side", end.throats % 2 == 0 ? "near" : "far");
    record("boundary_events", end.boundaries)("portal_crossings", end.portals)("throats", end.throats);
    record("path_length", end.length)("closest_approach", end.closest_approach)("risk", probe.risk);
    record("tiles", list_of(tiles_touched(probe, probe.screen, grid)));
    return std::move(record.map);
}

Value describe_profile(const PrecisionProfile& profile) {
    Value::List levels;
    for (std::size_t i = 0; i < profile.levels.size(); ++i) {
        const PrecisionProfile::Level& level = profile.levels[i];
        Record terms;
        for (std::size_t term = 0; term < level.terms.size(); ++term) terms(risk_term_names[term], level.terms[term]);
        Record record;
        record("level", level_names[i])("step", level.step)("risk", level.risk)("terms", std::move(terms.map));
        levels.emplace_back(std::move(record.map));
    }
    Record record;
    record("required", profile.required ? level_names[*profile.required] : "finer");
    record("required_step", profile.required ? Value(profile.levels[*profile.required].step) : Value());
    record("reference_step", profile.reference_step)("levels", std::move(levels));
    return std::move(record.map);
}

}  // namespace

Value::Map describe_frame(const Picture& picture, float glow, const Walk& walk, const Memory& memory,
                          std::uint32_t rays_a_pixel) {
    const TileGrid grid{picture.width, picture.height};
    const std::vector<std::uint8_t> shown = develop_preview(picture, glow, walk.untraced);
    const Survey& survey = memory.survey();
    std::size_t anchors = 0;
    for (const SubjectObserver& observer : memory.observers()) anchors += all_anchors(observer, memory.world()).size();
    Record record;
    record("hash", fmt::format("{:016x}", hash_of(std::as_bytes(std::span(shown)))));
    record("scene_fingerprint", anchors > 0 ? Value(fmt::format("{:016x}", memory.fingerprint())) : Value());
    record("observer_count", memory.observers().size())("anchor_count", anchors)("probe_count", survey.probes);
    record("reused_probes", survey.reused_probes)("cache_hits", survey.cache_hits)("cache_misses", survey.cache_misses);
    record("seeded_tiles", walk.seeded_tiles)("fallback_tiles", grid.tiles() - walk.seeded_tiles);
    record("stale_tiles", survey.stale_tiles)("tiles_raised_by_probes", walk.tiles_raised_by_probes);
    record("highest_risk", survey.highest_risk)("highest_confidence", survey.highest_confidence);
    record("probe_phase_ms", survey.milliseconds)("scheduling_ms", walk.scheduling_ms)("painting_ms", walk.painting_ms);
    record("probe_rays", survey.rays)("coarse_pixels", grid.tiles());
    record("traced_pixels", grid.tiles() + walk.traced)("untraced_pixels", walk.untraced.size());
    record("unfinished_rays", std::accumulate(picture.unfinished.begin(), picture.unfinished.end(), std::size_t{0}));
    if (walk.untraced.empty() && walk.order.size() == walk.traced) {
        const ErrorCurve curve(develop_preview(picture, glow, walk.order), shown, walk.order,
                               (survey.rays + rays_a_pixel - 1) / rays_a_pixel);
        record("coarse_error", curve.mean_squared_error());
        record("rays_to_90_percent", curve.rays_to_remove(judged_share) * rays_a_pixel);
    }
    return std::move(record.map);
}

Value::Map describe_observer(const SubjectObserver& observer, const World& world) {
    const Subject& subject = observer.subject;
    Value::List anchors;
    for (const Anchor& anchor : observer.anchors) {
        Record record;
        record("role", named(anchor.role, anchor_role_names))("point", list_of(anchor.point));
        anchors.emplace_back(std::move(record.map));
    }
    Value::List probes;
    for (const Probe& probe : observer.probes)
        probes.push_back(describe_probe(probe, observer.probed_from.grid, world));
    Record record;
    record("id", subject.id)("kind", named(subject.kind, subject_kind_names));
    record("bounds", Value::List{list_of(subject.bounds.low), list_of(subject.bounds.high)});
    record("anchors", std::move(anchors))("probes", std::move(probes))("tiles", list_of(observer.tiles));
    record("precision", observer.precision ? describe_profile(*observer.precision) : Value());
    record("risk", observer.risk)("confidence", observer.confidence)("stale", observer.is_stale());
    record("cache_version", observer.cache_version)("reason", named(observer.reason, reason_names));
    return std::move(record.map);
}

}  // namespace fieldloom::optics::schedule
