#include "fieldloom/audio/sync/lock_search.hpp"

#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "fieldloom/audio/statistics.hpp"
#include "fieldloom/audio/sync/seed.hpp"

namespace fieldloom::audio {
namespace {

/// A loop or a train of pulses resembles itself in many places, and the right one need not lead.
constexpr std::size_t most_candidates = 32;
constexpr float least_seed_significance = 5.2F;
constexpr float sure_seed_significance = 7;
constexpr double seed_s = 4;
constexpr double usual_drift = 250e-6;
constexpr double hint_reach_s = 3;

struct Trial {
    std::size_t target = 0;
    Resemblance resemblance;
    Seed seed;
    Survey survey;
};

std::vector<Trial> shortlist(const AnalysisTrack& source, const Probe& probe, std::span<const Target> targets) {
    const ProbePattern pattern(source.outline(), probe);
    std::vector<Trial> all;
    for (std::size_t i = 0; i < targets.size(); ++i) {
        for (const Resemblance& found : targets[i].index->search(pattern)) {
            const double off_s = std::abs(found.lag_s - targets[i].expected_lag_s.value_or(found.lag_s));
            if (off_s <= targets[i].lag_reach_s) all.push_back({i, found});
        }
    }
    std::ranges::stable_sort(all, std::greater{}, [](const Trial& trial) { return trial.resemblance.score; });
    const float best = all.empty() ? 0 : all.front().resemblance.score;
    // With no clear leader the rest are chance, and only a few deserve a look.
    const std::size_t room = best > 0.4F ? most_candidates : 4;
    std::vector<bool> hint_tried(targets.size());
    std::vector<Trial> kept;
    for (Trial& trial : all) {
        const auto& expected_s = targets[trial.target].expected_lag_s;
        const bool hinted =
            expected_s && !hint_tried[trial.target] && std::abs(trial.resemblance.lag_s - *expected_s) < hint_reach_s;
        if (hinted) hint_tried[trial.target] = true;
        if (hinted || (kept.size() < room && trial.resemblance.score > 0.7F * best)) kept.push_back(std::move(trial));
    }
    return kept;
}

/// The start of the `seed_s` seconds within a probe in which both recordings have the most sound.
double liveliest_start_s(const TrackPair& pair, const Probe& probe, double lag_s) {
    constexpr double step_s = 0.25;
    double best_s = probe.start_s;
    int best = -1;
    for (int start = 0; probe.start_s + start * step_s + seed_s <= probe.end_s; ++start) {
        int lively = 0;
        for (int i = start; i < start + seed_s / step_s; ++i) {
            const double at_s = probe.start_s + (i + 0.5) * step_s;
            lively += pair.a->has_sound(at_s, step_s / 2) && pair.b->has_sound(at_s + lag_s, step_s / 2) ? 1 : 0;
        }
        if (lively > best) best_s = probe.start_s + start * step_s;
        best = std::max(best, lively);
    }
    return best_s;
}

Seed seed_for(const TrackPair& pair, const Probe& probe, const Resemblance& found) {
    const double start_s = liveliest_start_s(pair, probe, found.lag_s);
    const Seed seed = find_seed(*pair.a, *pair.b, start_s, std::min(probe.end_s, start_s + seed_s), found.lag_s);
    // A weak peak needs more sound. So does a steep drift, which over a few seconds may be the talker leaning.
    const bool weak = seed.significance < sure_seed_significance;
    const bool deserves_more = weak ? found.score > 0.25F : std::abs(seed.lock.rate) > usual_drift;
    if (!deserves_more) return seed;
    const Seed whole = find_seed(*pair.a, *pair.b, probe.start_s, probe.end_s, found.lag_s);
    return weak && whole.significance < seed.significance ? seed : whole;
}

/// A trial that jumped has left its own place, perhaps for another's.
bool keeps_to(const Seed& seed, const Lock& lock) {
    return std::abs(lock.lag_s - seed.lock.at(lock.a_s).lag_s) < 0.05;
}

/// Whether `rival` explains the source clearly worse than `best` does, over the frames that both reach.
bool is_refuted(const Trial& rival, const TrackPair& rival_pair, const Trial& best) {
    std::map<std::int64_t, float> rival_information;
    for (const Delay& delay : rival.survey.delays) {
        if (keeps_to(rival.seed, {delay.a_s, delay.lag_s}))
            rival_information[std::llround(delay.a_s / hop_s)] = delay.information;
    }
    std::vector<float> all;
    for (const Delay& delay : best.survey.delays) all.push_back(delay.information);
    const float usual = quantile(all, 0.5);
    float total = 0;
    float lead = 0;
    float wins_over_losses = 0;
    float frames = 0;
    int contradictions = 0;
    for (const Delay& delay : best.survey.delays) {
        const Lock lock = rival.seed.lock.at(delay.a_s);
        const bool both_quiet =
            !rival_pair.a->has_sound(lock.a_s, near_sound_s) && !rival_pair.b->has_sound(lock.b_s(), near_sound_s);
        if (!rival_pair.holds(lock) || both_quiet) continue;
        const float information = rival_information[std::llround(delay.a_s / hop_s)];
        total += delay.information;
        lead += delay.information - information;
        wins_over_losses += delay.information > information ? 1 : -1;
        ++frames;
        contradictions += delay.information > 0.5F * usual && delay.information > 4 * information ? 1 : 0;
    }
    if (lead > 0.25F * total || contradictions >= 4) return true;
    // Under a loud loop the part that does not repeat gives only a small lead, but gives it in every frame.
    // Among turns that are all wrong, the one under the quietest passage leads by a few percent.
    return lead > 0.08F * total && wins_over_losses > 4.2F * std::sqrt(frames);
}

float total_information(const Trial& trial) {
    float total = 0;
    for (const Delay& delay : trial.survey.delays) {
        total += keeps_to(trial.seed, {delay.a_s, delay.lag_s}) ? delay.information : 0;
    }
    return total;
}

}  // namespace

std::vector<Fit> find_fits(const AnalysisTrack& source, const Probe& probe, std::span<const Target> targets) {
    const auto pair_of = [&](const Trial& trial) { return TrackPair{&source, targets[trial.target].track}; };
    std::vector<Trial> trials = shortlist(source, probe, targets);
    tbb::parallel_for_each(trials,
                           [&](Trial& trial) { trial.seed = seed_for(pair_of(trial), probe, trial.resemblance); });
    std::erase_if(trials, [](const Trial& trial) { return trial.seed.significance < least_seed_significance; });
    tbb::parallel_for_each(trials, [&](Trial& trial) {
        trial.survey = survey(pair_of(trial), trial.seed, {probe.start_s - 4, probe.end_s + 4});
        trial.survey.paths.clear();
    });
    // The same voice saying other words can match for a moment, but not for most of what both heard.
    std::erase_if(trials, [](const Trial& trial) { return !trial.survey.agrees_in(0.4); });
    if (trials.empty()) return {};

    // Each device's best place, and those of its other places that fit as well.
    std::ranges::stable_sort(trials, std::greater{}, total_information);
    std::vector<Fit> unique;
    std::vector<Fit> ambiguous;
    std::set<std::size_t> devices;
    const auto are_rivals = [&](const Trial& x, const Trial& y) {
        const bool same_place = x.target == y.target && keeps_to(x.seed, y.seed.lock);
        return !same_place && targets[x.target].device == targets[y.target].device;
    };
    for (const Trial& best : trials) {
        // A place that reaches more frames gathers more information without being the better one.
        const auto beats_best = [&](const Trial& rival) {
            return are_rivals(rival, best) && is_refuted(best, pair_of(best), rival);
        };
        if (devices.contains(targets[best.target].device) || std::ranges::any_of(trials, beats_best)) continue;
        devices.insert(targets[best.target].device);
        std::vector<Fit> fits{{best.target, best.seed}};
        bool saw_rivals = false;
        for (const Trial& rival : trials) {
            if (!are_rivals(rival, best)) continue;
            saw_rivals = true;
            if (!is_refuted(rival, pair_of(rival), best)) fits.push_back({rival.target, rival.seed});
        }
        if (fits.size() == 1 && saw_rivals) return fits;
        auto& kept = fits.size() == 1 ? unique : ambiguous;
        if (kept.empty()) kept = fits;
    }
    // A device that recorded only one of two equal places cannot settle which it was.
    return ambiguous.empty() ? unique : ambiguous;
}

Survey survey_whole(const TrackPair& pair, const Seed& seed) {
    // Whichever device paused, its next seconds are somewhere in the other.
    const auto look_from = [](const AnalysisTrack& source, const AnalysisTrack& other, double last_s, double now_s) {
        const double ahead_s = std::copysign(Probe::longest_s, now_s - last_s);
        const double from_s = std::abs(now_s - last_s) < Probe::longest_s ? last_s + ahead_s / 24 : now_s - ahead_s / 2;
        const auto probes =
            choose_probes(source.outline(), std::min(from_s, from_s + ahead_s), std::max(from_s, from_s + ahead_s), 1);
        if (probes.empty()) return std::vector<Fit>{};
        const OutlineIndex index(other.outline());
        return find_fits(source, probes.front(), std::array{Target{&other, &index}});
    };
    SurveyPlan plan;
    plan.find_again = [&](const Lock& last, const Lock& now) -> std::optional<Lock> {
        const auto is_news = [&](const Lock& lock) { return std::abs(lock.lag_s - now.lag_s) > 0.02; };
        if (const auto fits = look_from(*pair.b, *pair.a, last.b_s(), now.b_s()); fits.size() == 1) {
            const Lock& from_b = fits.front().seed.lock;
            if (const Lock lock{from_b.b_s(), -from_b.lag_s, last.rate}; is_news(lock)) return lock;
        }
        if (const auto fits = look_from(*pair.a, *pair.b, last.a_s, now.a_s); fits.size() == 1) {
            return Lock{fits.front().seed.lock.a_s, fits.front().seed.lock.lag_s, last.rate};
        }
        return std::nullopt;
    };
    return survey(pair, seed, plan);
}

}  // namespace fieldloom::audio
