#include "fieldloom/audio/sync/pair_study.hpp"

#include <tbb/parallel_for.h>
#include <tbb/parallel_reduce.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "fieldloom/audio/sync/leading_edge.hpp"
#include "fieldloom/audio/sync/lock_search.hpp"
#include "fieldloom/audio/sync/splice.hpp"

namespace fieldloom::audio {
namespace {

/// Less than this is a path that slipped, and no device loses so little.
constexpr double least_step_s = 0.5e-3;
constexpr float restless = 0.15F;
constexpr int frames_to_judge_stillness = 10;

/// A shared jingle or a repeated phrase matches for a while, amid much sound that does not.
bool is_one_scene(const Survey& survey) {
    constexpr double convincing_s = 30;
    return survey.delays.size() >= 3 && survey.agreement() >= (survey.agreed * hop_s > convincing_s ? 0.1 : 0.3);
}

/// Joins epochs that a fit shows to be one, and drops brief visits to another lag.
bool merge_epochs(std::vector<Delay>& delays, const PairFit& fit) {
    const std::size_t epochs = delays.back().epoch + 1;
    std::vector<int> counts(epochs);
    for (const Delay& delay : delays) ++counts[delay.epoch];
    std::vector<std::optional<std::size_t>> merged(epochs);
    std::size_t count = 0;
    double level_s = 0;
    for (std::size_t epoch = 0; epoch < epochs; ++epoch) {
        const auto is_level = [&](std::size_t other) {
            return count > 0 && std::abs(fit.clock.segment_offsets_s[other] - level_s) < least_step_s;
        };
        const bool visit = !is_level(epoch) && counts[epoch] < 4 && epoch + 1 < epochs && is_level(epoch + 1);
        if (counts[epoch] == 0 || visit) continue;
        if (!is_level(epoch)) ++count;
        merged[epoch] = count - 1;
        level_s = fit.clock.segment_offsets_s[epoch];
    }
    std::erase_if(delays, [&](const Delay& delay) { return !merged[delay.epoch]; });
    for (Delay& delay : delays) delay.epoch = *merged[delay.epoch];
    return count != epochs;
}

PairFit fit_epochs(std::vector<Delay>& delays, const std::vector<bool>& moving) {
    const PairFit fit = fit_pair(delays, moving);
    return merge_epochs(delays, fit) ? fit_pair(delays, moving) : fit;
}

std::vector<Step> find_steps(const TrackPair& pair, const Survey& survey, const PairFit& fit) {
    const std::vector<Delay>& delays = survey.delays;
    const auto side_of = [&](const Delay& delay) {
        return SpliceSide{fit.lock_at(delay.a_s, delay.epoch), survey.paths[delay.path].get()};
    };
    std::vector<Step> steps(delays.back().epoch);
    tbb::parallel_for(std::size_t{0}, steps.size(), [&](std::size_t epoch) {
        const auto after = std::ranges::upper_bound(delays, epoch, {}, &Delay::epoch);
        const double size_s = fit.step_s(epoch + 1);
        const Splice splice = find_splice(pair, side_of(after[-1]), side_of(*after));
        steps[epoch] = {size_s, splice.a_s, std::min(after[-1].a_s, splice.a_s) - hop_s,
                        std::max(after->a_s, splice.a_s + std::max(0.0, -size_s)) + hop_s, splice.replayed};
    });
    for (std::size_t i = 1; i < steps.size(); ++i)
        steps[i].splice_s = std::max(steps[i].splice_s, steps[i - 1].splice_s + 0.01);
    return steps;
}

struct PathTally {
    Transfer transfer;
    double restlessness = 0;
    int judged = 0;
};

/// The second look, as a reduction over ranges of frames.
class Remeasure {
public:
    struct Setup {
        TrackPair pair;
        const PairFit* fit;
        const std::vector<Step>* steps;
        std::vector<const AcousticPath*> paths;
        std::vector<std::size_t> path_ids;
    };

    explicit Remeasure(const Setup& setup) : setup_(&setup) {}
    Remeasure(const Remeasure& other, tbb::split /*unused*/) : setup_(other.setup_) {}

    void operator()(const tbb::blocked_range<std::int64_t>& frames) {
        const TrackPair& pair = setup_->pair;
        FrameComparer comparer(*pair.a, *pair.b, Emphasis::strong);
        std::vector<CrossSpectrum> aligned(3);
        for (std::int64_t i = frames.begin(); i < frames.end(); ++i) {
            const double a_s = static_cast<double>(i) * hop_s;
            const auto epoch = epoch_at(a_s);
            if (!epoch) continue;
            const Lock lock = setup_->fit->lock_at(a_s, *epoch);
            if (!pair.holds(lock) || !(pair.a->has_sound(a_s, hop_s) || pair.b->has_sound(lock.b_s(), hop_s))) continue;
            const CrossFrame& frame = comparer.compare(lock);
            CrossSpectrum& now = aligned[i % 3];
            const BestPath best = match_paths(setup_->paths, frame, now);
            if (!best.match.found()) continue;

            const std::size_t id = setup_->path_ids[best.index];
            PathTally& tally = tallies[id];
            tally.transfer.add(now, frame, best.match.weight);
            if (delays.size() >= 2 && delays.end()[-2].path == id && a_s - delays.end()[-2].a_s < 2.5 * hop_s) {
                tally.restlessness += setup_->paths[best.index]->restlessness(aligned[(i + 1) % 3], now);
                ++tally.judged;
            }
            delays.push_back({a_s, lock.lag_s + best.match.delay / analysis_rate, best.match.sigma / analysis_rate, id,
                              *epoch, best.match.information});
        }
    }

    void join(const Remeasure& later) {
        delays.insert(delays.end(), later.delays.begin(), later.delays.end());
        for (const auto& [id, tally] : later.tallies) {
            tallies[id].transfer.add(tally.transfer);
            tallies[id].restlessness += tally.restlessness;
            tallies[id].judged += tally.judged;
        }
    }

    std::vector<Delay> delays;
    std::map<std::size_t, PathTally> tallies;

private:
    /// Empty where a frame would be mostly across a splice.
    std::optional<std::size_t> epoch_at(double a_s) const {
        const std::vector<Step>& steps = *setup_->steps;
        const auto next = std::ranges::upper_bound(steps, a_s, {}, &Step::splice_s);
        if (next != steps.end() && a_s > next->splice_s - hop_s / 2) return std::nullopt;
        if (next != steps.begin() && a_s < next[-1].splice_s + std::max(0.0, -next[-1].size_s) + hop_s / 2) {
            return std::nullopt;
        }
        return next - steps.begin();
    }

    const Setup* setup_;
};

}  // namespace

std::optional<PairStudy> study_pair(const TrackPair& pair, const Seed& seed) {
    Survey survey = survey_whole(pair, seed);
    if (!is_one_scene(survey)) return std::nullopt;
    const PairFit rough = fit_epochs(survey.delays, {});

    PairStudy study{.agreement = survey.agreement()};
    Remeasure::Setup setup{pair, &rough, &study.steps};
    for (std::size_t id = 0; id < survey.paths.size(); ++id) {
        if (!survey.paths[id]) continue;
        setup.paths.push_back(survey.paths[id].get());
        setup.path_ids.push_back(id);
    }
    study.steps = find_steps(pair, survey, rough);

    Remeasure second(setup);
    const double first_s = std::max(0.0, -survey.delays.front().lag_s - 1);
    const double end_s = std::min(pair.a->duration_s(), pair.b->duration_s() - survey.delays.back().lag_s + 1);
    const tbb::blocked_range<std::int64_t> frames(std::llround(first_s / hop_s), std::llround(end_s / hop_s) + 1, 256);
    tbb::parallel_deterministic_reduce(frames, second);
    if (second.delays.size() < 2) return std::nullopt;

    // An epoch too brief for the second look keeps what the first found.
    std::vector<bool> seen(study.steps.size() + 1);
    for (const Delay& delay : second.delays) seen[delay.epoch] = true;
    study.delays = std::move(second.delays);
    std::ranges::copy_if(survey.delays, std::back_inserter(study.delays),
                         [&](const Delay& delay) { return !seen[delay.epoch]; });
    std::ranges::sort(study.delays, {}, [](const Delay& delay) { return std::pair{delay.epoch, delay.a_s}; });

    const auto least_judged = std::clamp<std::ptrdiff_t>(std::ssize(study.delays) / 2, 3, frames_to_judge_stillness);
    std::vector<bool> moving(survey.paths.size(), true);
    study.direct.resize(survey.paths.size(), {0, 1});
    for (const auto& [id, tally] : second.tallies) {
        moving[id] = tally.judged < least_judged || tally.restlessness > restless * tally.judged;
        study.direct[id] = find_direct_sound(tally.transfer, compare_leading_edges(pair, study.delays, id));
    }
    study.fit = fit_pair(study.delays, moving);
    for (std::size_t i = 0; i < study.steps.size(); ++i) study.steps[i].size_s = study.fit.step_s(i + 1);
    return study;
}

}  // namespace fieldloom::audio
