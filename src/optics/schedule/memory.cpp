#include "fieldloom/optics/schedule/memory.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <map>
#include <queue>
#include <utility>

#include "fieldloom/optics/schedule/hash.hpp"

namespace fieldloom::optics::schedule {
namespace {

/// What is left of the trust in an observer when another object changes, and when a medium or a portal does.
constexpr float trust_after_an_object = 0.7F;
constexpr float trust_after_a_medium = 0.2F;
/// A move is significant once a subject has crossed this share of the picture's height, or is seen from this many
/// radians aside. The confidence has halved by then.
constexpr double significant_shift = 0.5;
constexpr double significant_parallax = 0.1;
constexpr std::size_t most_profiles = 64;

/// 0 if the camera is where it was when the observer was probed, and 1 once its move is significant.
double drift_of(const SubjectObserver& observer, const Pinhole& now) {
    const Pinhole& then = observer.probed_from;
    if (now.grid != then.grid) return INFINITY;
    const double range = std::max(distance(observer.subject.center, then.position), observer.subject.radius());
    const double parallax = distance(now.position, then.position) / range;
    // How far the subject has gone on a sphere about the eye, and how far the picture's edge has by roll and zoom.
    const double turn = length(now.seen(observer.subject.center) - then.seen(observer.subject.center)) / range;
    const double rim = std::abs(dot(now.axes[0], then.axes[1]) - dot(now.axes[1], then.axes[0])) / 4 +
                       std::abs(now.focal_px / then.focal_px - 1) / 2;
    return std::max(parallax / significant_parallax, (turn * now.focal_px / now.grid.height + rim) / significant_shift);
}

/// For one that has not been probed: small things in view come first, since the coarse pass will find the large.
float guessed_risk(const Subject& subject, const Pinhole& pinhole) {
    const glm::dvec3 own = pinhole.seen(subject.center);
    const double radius = subject.radius();
    const double radius_px = pinhole.focal_px * radius / std::max(own.z, radius);
    const auto place = pinhole.project(subject.center);
    const bool in_view = length(own) < radius || (place && pinhole.is_near_screen(*place, radius_px));
    const double across = 2 * radius_px / tile_side;
    return static_cast<float>((in_view ? 0.5 : 0.001) * std::max(0.01, std::min(across * across, 1 / across)));
}

void sort_without_repeats(std::vector<std::uint32_t>& tiles) {
    std::ranges::sort(tiles);
    tiles.erase(std::unique(tiles.begin(), tiles.end()), tiles.end());
}

}  // namespace

glm::dvec3 SubjectObserver::apparent_point(const Probe& probe) const {
    const double to_anchor = distance(probe.ray.target.value_or(subject.center), probed_from.position);
    return probed_from.position + probed_from.direction_at(probe.screen) * std::min(probe.end.length, to_anchor);
}

std::size_t default_probe_budget(const TileGrid& grid) {
    return std::clamp<std::size_t>(grid.pixels() / 64, 768, 4096);
}

void Memory::set_world(std::shared_ptr<const World> world, std::shared_ptr<const CpuTracer> tracer) {
    std::vector<Subject> subjects = subjects_of(*world);
    // Sums, so that the order of the lists does not count.
    std::uint64_t bending = scramble(std::bit_cast<std::uint64_t>(world->escape_radius));
    std::uint64_t objects = 0;
    for (const Subject& subject : subjects) {
        (subject.kind == SubjectKind::object ? objects : bending) +=
            hash_of(std::as_bytes(std::span(subject.id)), subject.fingerprint);
    }
    const bool changed = std::exchange(fingerprint_, bending + objects) != bending + objects;
    const bool bends_anew = std::exchange(bending_fingerprint_, bending) != bending;

    std::map<std::pair<SubjectKind, std::string>, SubjectObserver> known;
    for (SubjectObserver& observer : observers_) {
        if (observer.cache_version > 0)
            known.emplace(std::pair(observer.subject.kind, observer.subject.id), std::move(observer));
    }
    observers_.clear();
    observers_.reserve(subjects.size());
    for (Subject& subject : subjects) {
        auto found = known.empty() ? decltype(known)::node_type() : known.extract({subject.kind, subject.id});
        SubjectObserver& observer =
            found ? observers_.emplace_back(std::move(found.mapped())) : observers_.emplace_back();
        if (changed) {
            const bool is_itself = observer.subject.fingerprint == subject.fingerprint;
            observer.trust *= !is_itself ? 0 : bends_anew ? trust_after_a_medium : trust_after_an_object;
            observer.due = Reason::scene_fingerprint_changed;
            observer.precision.reset();
        }
        observer.subject = std::move(subject);
    }
    world_ = std::move(world);
    tracer_ = tracer ? std::move(tracer) : std::make_shared<CpuTracer>(*world_, Precision::f32);
    prober_.emplace(*world_, *tracer_);
    exact_tracer_.reset();
}

void Memory::forget() {
    for (SubjectObserver& observer : observers_) {
        if (observer.cache_version > 0) observer = {std::move(observer.subject)};
    }
}

Seeding Memory::observe(const Sight& sight, const Stepping& stepping, std::size_t probe_budget) {
    const auto start = std::chrono::steady_clock::now();
    const Pinhole pinhole(sight.camera, sight.grid);
    const bool steps_anew = std::exchange(stepping_, stepping).value_or(stepping) != stepping;
    survey_ = {};
    for (SubjectObserver& observer : observers_) {
        if (observer.cache_version == 0) {
            observer.risk = guessed_risk(observer.subject, pinhole);
            continue;
        }
        const double drift = drift_of(observer, pinhole);
        observer.confidence = observer.trust * static_cast<float>(std::exp2(-drift * drift));
        observer.reason = drift == 0 ? Reason::cache_reused : Reason::camera_moved_slightly;
        if (!observer.due && drift >= 1) observer.due = Reason::camera_moved_significantly;
        if (steps_anew) {
            observer.due = Reason::stepper_settings_changed;
            observer.precision.reset();
        }
    }
    refresh(sight, pinhole, probe_budget);

    Seeding seeding{.rays = survey_.rays};
    std::vector<std::uint32_t> stale_tiles;
    for (SubjectObserver& observer : observers_) {
        if (observer.due) observer.reason = Reason::probe_budget_exhausted;
        const bool is_hit = observer.reason <= Reason::camera_moved_slightly;
        ++(is_hit ? survey_.cache_hits : survey_.cache_misses);
        survey_.probes += observer.probes.size();
        survey_.reused_probes += is_hit ? observer.probes.size() : 0;
        observer.tiles.clear();
        for (const Probe& probe : observer.probes) {
            const auto screen = pinhole.project(observer.apparent_point(probe));
            if (!screen) continue;
            for (const std::uint32_t tile : tiles_touched(probe, *screen, sight.grid)) {
                (observer.is_stale() ? stale_tiles : observer.tiles).push_back(tile);
                if (!observer.is_stale())
                    seeding.seeds.push_back({tile, usual_contrast * probe.risk, observer.confidence});
            }
        }
        sort_without_repeats(observer.tiles);
        if (observer.is_stale()) continue;
        survey_.highest_risk = std::max(survey_.highest_risk, observer.risk);
        survey_.highest_confidence = std::max(survey_.highest_confidence, observer.confidence);
    }
    sort_without_repeats(stale_tiles);
    survey_.stale_tiles = stale_tiles.size();
    survey_.milliseconds = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    return seeding;
}

/// In rounds: each takes as many of the riskiest as are sure to fit what is left, so threads never race for rays.
void Memory::refresh(const Sight& sight, const Pinhole& pinhole, std::size_t probe_budget) {
    std::vector<std::pair<float, std::int64_t>> due;
    for (std::int64_t i = 0; i < std::ssize(observers_); ++i) {
        if (observers_[i].due) due.emplace_back(observers_[i].risk, -i);
    }
    if (due.empty()) return;
    std::priority_queue<std::pair<float, std::int64_t>> waiting({}, std::move(due));
    survey_.rays = prober_->scout(sight, probe_budget / 2);
    while (true) {
        struct Job {
            SubjectObserver* observer;
            std::vector<Anchor> anchors;
            std::size_t rays;
        };
        std::vector<Job> round;
        for (std::size_t left = probe_budget - survey_.rays; !waiting.empty(); waiting.pop()) {
            SubjectObserver& observer = observers_[-waiting.top().second];
            std::vector<Anchor> anchors = anchors_of(observer.subject, *world_);
            const auto [least, ample] = prober_->allowance(anchors);
            if (left < (round.empty() ? least : ample)) break;
            round.push_back({&observer, std::move(anchors), std::min(left, ample)});
            left -= round.back().rays;
        }
        if (round.empty()) return;
        tbb::parallel_for(std::size_t{0}, round.size(), [&](std::size_t i) {
            Job& job = round[i];
            SubjectObserver& observer = *job.observer;
            Prober::Findings findings = prober_->probe(observer.subject, job.anchors, job.rays);
            job.rays = findings.rays;
            observer.anchors = std::move(job.anchors);
            observer.probes = std::move(findings.probes);
            observer.probed_from = pinhole;
            observer.risk = 0;
            for (const Probe& probe : observer.probes) observer.risk = std::max(observer.risk, probe.risk);
            observer.confidence = observer.trust = 1;
            observer.reason = std::exchange(observer.due, std::nullopt).value_or(Reason::cache_reused);
            ++observer.cache_version;
        });
        for (const Job& job : round) survey_.rays += job.rays;
        // One with no ray to shoot still takes time, which must stay bounded too.
        probe_budget -= std::min(probe_budget - survey_.rays, round.size());
    }
}

void Memory::profile(double epsilon) {
    std::vector<SubjectObserver*> lacking;
    for (SubjectObserver& observer : observers_) {
        const bool is_seen = !observer.due && std::ranges::any_of(observer.probes, &Probe::arrived);
        if (is_seen && !observer.precision) lacking.push_back(&observer);
    }
    if (lacking.empty()) return;
    std::ranges::stable_sort(lacking, std::greater(), &SubjectObserver::risk);
    if (!exact_tracer_) exact_tracer_.emplace(*world_, Precision::f64);
    const double fine_step = fine_step_of(*world_, stepping_.value_or(Stepping()));
    tbb::parallel_for(std::size_t{0}, std::min(lacking.size(), most_profiles), [&](std::size_t i) {
        lacking[i]->precision = std::make_unique<PrecisionProfile>(
            profile_of(lacking[i]->subject, lacking[i]->probes, *exact_tracer_, fine_step, epsilon));
    });
}

void Memory::poison(std::uint64_t seed) {
    const auto chance = [&] { return static_cast<double>((seed = scramble(seed)) >> 11U) * 0x1p-53; };
    for (SubjectObserver& observer : observers_) {
        const glm::dvec2 middle = observer.probed_from.middle();
        for (Probe& probe : observer.probes) {
            probe.screen = {middle.x * (3 * chance() - 0.5), middle.y * (3 * chance() - 0.5)};
            probe.risk = static_cast<float>(chance() < 0.1 ? NAN : 1000 * chance());
            probe.end.object = static_cast<std::int32_t>(1000 * chance());
            if (chance() < 0.1) probe.screen.x = NAN;
        }
    }
}

}  // namespace fieldloom::optics::schedule
