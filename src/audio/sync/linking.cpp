#include "fieldloom/audio/sync/linking.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "fieldloom/audio/sync/groups.hpp"
#include "fieldloom/audio/sync/lock_search.hpp"
#include "fieldloom/core/progress.hpp"

namespace fieldloom::audio {
namespace {

constexpr std::size_t quick_probes = 4;
constexpr std::size_t thorough_probes = 32;
constexpr double partners_per_input = 6;
constexpr double least_overlap_s = 3;

/// A pair worth studying. Without a seed, one is first looked for where the two should overlap.
struct Lead {
    std::size_t a = 0;
    std::size_t b = 0;
    std::optional<Seed> seed;
};

/// Gathers the inputs into groups, and keeps a rough start for each on its group's timeline.
class Gatherer {
public:
    explicit Gatherer(std::span<const SyncInput> inputs)
        : inputs_(inputs),
          groups_(inputs.size()),
          starts_s_(inputs.size()),
          indexes_(inputs.size()),
          ambiguities_(inputs.size()) {
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            if (duration_s(i) >= shortest_linkable_s && track(i).has_sound(0, duration_s(i))) order_.push_back(i);
        }
        std::ranges::stable_sort(order_, std::greater{}, [&](std::size_t i) { return duration_s(i); });
    }

    /// Each input looks among the longer ones, leaving out those that add nothing to their group's span; so
    /// many clips of one long recording cost one search each. What is still apart then looks everywhere.
    void gather() {
        core::Progress progress("Matching", static_cast<double>(order_.size()));
        std::vector<std::size_t> span_members;
        for (const std::size_t input : order_) {
            search(input, span_members, quick_probes);
            const auto covers = [&](std::size_t other) {
                return groups_.together(input, other) && overlap_s(input, other) > duration_s(input) - least_overlap_s;
            };
            if (std::ranges::none_of(span_members, covers)) span_members.push_back(input);
            progress.advance(0.9);
        }
        const std::vector<std::size_t> shortest_first(order_.rbegin(), order_.rend());
        for (const std::size_t input : shortest_first) {
            const bool in_majority = 2 * groups_.size_of(input) > std::ssize(order_);
            if (!in_majority) search(input, order_, thorough_probes);
            progress.advance(0.1);
        }
        indexes_.clear();
    }

    std::vector<Lead> leads() const {
        std::vector<Lead> all = leads_;
        std::set<std::pair<std::size_t, std::size_t>> taken;
        std::vector<double> partnered_s(inputs_.size());
        const auto take = [&](std::size_t a, std::size_t b) {
            partnered_s[a] += overlap_s(a, b);
            partnered_s[b] += overlap_s(a, b);
            taken.insert(std::minmax(a, b));
        };
        for (const Lead& lead : leads_) take(lead.a, lead.b);
        for (const std::size_t a : order_) {
            for (const std::size_t b : order_) {
                const bool wanted = partnered_s[a] < (partners_per_input - 0.01) * duration_s(a);
                if (a == b || !wanted || !groups_.together(a, b) || overlap_s(a, b) < least_overlap_s) continue;
                if (taken.contains(std::minmax(a, b))) continue;
                take(a, b);
                all.push_back(duration_s(a) < duration_s(b) ? Lead{a, b} : Lead{b, a});
            }
        }
        return all;
    }

    std::optional<Seed> seed_from_overlap(std::size_t a, std::size_t b) const {
        const OutlineIndex index(track(b).outline());
        const double lag_s = starts_s_[a] - starts_s_[b];
        const double reach_s = 3 + 2e-3 * duration_s(b);  // The rough starts know nothing of drift and dropouts.
        const std::array targets{Target{&track(b), &index, 0, lag_s, reach_s}};
        for (const Probe& probe : choose_probes(track(a).outline(), -lag_s, duration_s(b) - lag_s, quick_probes)) {
            if (const auto fits = find_fits(track(a), probe, targets); fits.size() == 1) return fits.front().seed;
        }
        return std::nullopt;
    }

    /// For a pair whose first seed led nowhere: the first other probe that leads somewhere.
    std::optional<PairStudy> study_from_other_probes(std::size_t a, std::size_t b, const Seed& failed) const {
        const OutlineIndex index(track(b).outline());
        for (const Probe& probe : choose_probes(track(a).outline(), 0, duration_s(a), 2 * quick_probes)) {
            const auto fits = find_fits(track(a), probe, std::array{Target{&track(b), &index}});
            if (fits.size() != 1 || std::abs(fits.front().seed.lock.lag_s - failed.lock.lag_s) < 0.05) continue;
            if (auto study = study_pair({&track(a), &track(b)}, fits.front().seed)) return study;
        }
        return std::nullopt;
    }

    double overlap_s(std::size_t a, std::size_t b) const {
        return std::min(starts_s_[a] + duration_s(a), starts_s_[b] + duration_s(b)) -
               std::max(starts_s_[a], starts_s_[b]);
    }

    /// For how long both should have been hearing something at once.
    double sound_in_common_s(std::size_t a, std::size_t b) const {
        double common_s = 0;
        for (int frame = 0; frame * hop_s < duration_s(a); ++frame) {
            const double b_s = frame * hop_s + starts_s_[a] - starts_s_[b];
            if (track(a).has_sound(frame * hop_s, hop_s / 2) && track(b).has_sound(b_s, hop_s / 2)) common_s += hop_s;
        }
        return common_s;
    }

    const AnalysisTrack& track(std::size_t input) const { return *inputs_[input].track; }
    const std::vector<std::vector<Candidate>>& ambiguities() const { return ambiguities_; }

private:
    double duration_s(std::size_t input) const { return track(input).duration_s(); }

    Target target_for(std::size_t input, std::size_t other) {
        if (!indexes_[other]) indexes_[other] = std::make_unique<OutlineIndex>(track(other).outline());
        const auto& device = inputs_[other].device;
        Target target{&track(other), indexes_[other].get(), device ? inputs_.size() + *device : other};
        if (inputs_[input].start_hint_s && inputs_[other].start_hint_s) {
            target.expected_lag_s = *inputs_[input].start_hint_s - *inputs_[other].start_hint_s;
        }
        return target;
    }

    void search(std::size_t input, std::vector<std::size_t> others, std::size_t probe_count) {
        const std::vector<Probe> probes = choose_probes(track(input).outline(), 0, duration_s(input), probe_count);
        for (auto probe = probes.begin(); probe != probes.end();) {
            // To find one's sound in an ambiguous clip would be to guess its place from the other side.
            std::erase_if(others, [&](std::size_t other) {
                return groups_.together(input, other) || (!ambiguities_[other].empty() && groups_.size_of(other) == 1);
            });
            if (others.empty()) return;
            std::vector<Target> targets;
            targets.reserve(others.size());
            for (const std::size_t other : others) targets.push_back(target_for(input, other));
            const std::vector<Fit> fits = find_fits(track(input), *probe, targets);
            if (fits.size() == 1) {
                join(input, others[fits.front().target], fits.front().seed);
                continue;  // The same probe may match another group too.
            }
            if (ambiguities_[input].empty()) {
                for (const Fit& fit : fits) ambiguities_[input].push_back({others[fit.target], fit.seed.lock.lag_s});
            }
            ++probe;
        }
    }

    void join(std::size_t a, std::size_t b, const Seed& seed) {
        const double shift_s = starts_s_[b] + seed.lock.lag_s - starts_s_[a];
        for (const std::size_t member : order_) starts_s_[member] += groups_.together(member, a) ? shift_s : 0;
        groups_.join(b, a);
        leads_.push_back({a, b, seed});
    }

    std::span<const SyncInput> inputs_;
    std::vector<std::size_t> order_;  ///< The inputs that can be matched, longest first.
    Groups groups_;
    std::vector<double> starts_s_;
    std::vector<std::unique_ptr<OutlineIndex>> indexes_;
    std::vector<Lead> leads_;
    std::vector<std::vector<Candidate>> ambiguities_;
};

/// A link of a few seconds may be one phrase said twice. It is dropped if it would put two inputs side by side
/// that had much sound there and shared none.
std::vector<Link> without_contradictions(std::vector<Link> links, std::span<const Lead> strangers, std::size_t inputs) {
    constexpr std::size_t convincing_frames = 30;
    std::ranges::stable_sort(links, std::greater{}, [](const Link& link) {
        return static_cast<double>(link.study.delays.size()) * link.study.agreement;
    });
    Groups groups(inputs);
    std::vector<Link> kept;
    for (Link& link : links) {
        const auto would_meet = [&](const Lead& pair) {
            return (groups.together(pair.a, link.a) && groups.together(pair.b, link.b)) ||
                   (groups.together(pair.a, link.b) && groups.together(pair.b, link.a));
        };
        const bool doubtful = link.study.delays.size() < convincing_frames && !groups.together(link.a, link.b);
        if (doubtful && std::ranges::any_of(strangers, would_meet)) continue;
        groups.join(link.a, link.b);
        kept.push_back(std::move(link));
    }
    return kept;
}

}  // namespace

Linking link_inputs(std::span<const SyncInput> inputs) {
    Gatherer gatherer(inputs);
    gatherer.gather();
    const std::vector<Lead> leads = gatherer.leads();

    double total_s = 0;
    for (const Lead& lead : leads) total_s += gatherer.overlap_s(lead.a, lead.b);
    core::Progress progress("Fitting clocks", total_s);
    std::vector<std::optional<PairStudy>> studies(leads.size());
    tbb::parallel_for(std::size_t{0}, leads.size(), [&](std::size_t i) {
        const Lead& lead = leads[i];
        // Isolated, or a thread that waits inside one study would start another and hold the memory of both.
        tbb::this_task_arena::isolate([&] {
            const auto seed = lead.seed ? lead.seed : gatherer.seed_from_overlap(lead.a, lead.b);
            if (seed) studies[i] = study_pair({&gatherer.track(lead.a), &gatherer.track(lead.b)}, *seed);
            if (lead.seed && !studies[i]) studies[i] = gatherer.study_from_other_probes(lead.a, lead.b, *seed);
        });
        progress.advance(gatherer.overlap_s(lead.a, lead.b));
    });

    std::vector<Link> links;
    std::vector<Lead> strangers;
    for (std::size_t i = 0; i < leads.size(); ++i) {
        if (studies[i]) {
            links.push_back({leads[i].a, leads[i].b, std::move(*studies[i])});
        } else if (gatherer.sound_in_common_s(leads[i].a, leads[i].b) > 2 * least_overlap_s) {
            strangers.push_back(leads[i]);
        }
    }
    return {without_contradictions(std::move(links), strangers, inputs.size()), gatherer.ambiguities()};
}

}  // namespace fieldloom::audio
