#include "fieldloom/audio/sync/second_look.hpp"

#include <tbb/blocked_range.h>
#include <tbb/parallel_reduce.h>

#include <algorithm>
#include <cmath>

namespace fieldloom::audio {
namespace {

/// Frames are compared for restlessness only when they are this close in time.
constexpr double restless_within_s = 3;

/// A reduction over ranges of frames.
class Remeasure : public SecondLook {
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
            if (!pair.holds(lock) ||
                !(pair.a->has_sound(a_s, near_sound_s) || pair.b->has_sound(lock.b_s(), near_sound_s)))
                continue;
            const CrossFrame& frame = comparer.compare(lock);
            CrossSpectrum& now = aligned[delays.size() % 3];
            const BestPath best = match_paths(setup_->paths, frame, now);
            if (!best.match.found()) continue;

            const std::size_t id = setup_->path_ids[best.index];
            PathTally& tally = tallies[id];
            tally.transfer.add(now, frame, best.match.weight);
            if (delays.size() >= 2 && delays.end()[-2].path == id && a_s - delays.end()[-2].a_s < restless_within_s) {
                tally.restlessness += setup_->paths[best.index]->restlessness(aligned[(delays.size() + 1) % 3], now);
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

SecondLook look_again(const TrackPair& pair, const Survey& survey, const PairFit& fit, const std::vector<Step>& steps) {
    Remeasure::Setup setup{pair, &fit, &steps};
    for (std::size_t id = 0; id < survey.paths.size(); ++id) {
        if (!survey.paths[id]) continue;
        setup.paths.push_back(survey.paths[id].get());
        setup.path_ids.push_back(id);
    }
    Remeasure look(setup);
    const double first_s = std::max(0.0, -survey.delays.front().lag_s - 1);
    const double end_s = std::min(pair.a->duration_s(), pair.b->duration_s() - survey.delays.back().lag_s + 1);
    const tbb::blocked_range<std::int64_t> frames(std::llround(first_s / hop_s), std::llround(end_s / hop_s) + 1, 256);
    tbb::parallel_deterministic_reduce(frames, look);

    // An epoch too brief for the second look keeps what the first found.
    std::vector<bool> seen(steps.size() + 1);
    for (const Delay& delay : look.delays) seen[delay.epoch] = true;
    std::ranges::copy_if(survey.delays, std::back_inserter(look.delays),
                         [&](const Delay& delay) { return !seen[delay.epoch]; });
    std::ranges::sort(look.delays, {}, [](const Delay& delay) { return std::pair{delay.epoch, delay.a_s}; });
    return {std::move(look.delays), std::move(look.tallies)};
}

}  // namespace fieldloom::audio
