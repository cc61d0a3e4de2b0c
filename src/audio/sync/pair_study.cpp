#include "fieldloom/audio/sync/pair_study.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>

#include "fieldloom/audio/sync/leading_edge.hpp"
#include "fieldloom/audio/sync/lock_search.hpp"
#include "fieldloom/audio/sync/polish.hpp"
#include "fieldloom/audio/sync/splice.hpp"

namespace fieldloom::audio {
namespace {

/// Less than this is a path that slipped, and no device loses so little.
constexpr double least_step_s = 0.5e-3;
/// A talker is moving if nearby frames stray this much alike from their fingerprint.
constexpr float restless = 0.15F;
/// To come back to the very same lag so soon, both devices would have had to lose the very same time.
constexpr int longest_visit_frames = 15;
constexpr int frames_to_judge_stillness = 10;
/// Less doubt than this at a clock's ends comes from echoes that outlast a frame, which weights for noise do not help.
constexpr double noisy_doubt_s = 60e-9;

/// A shared jingle or a repeated phrase matches for a while, amid much sound that does not.
bool is_one_scene(const Survey& survey) {
    constexpr double convincing_s = 30;
    return survey.agrees_in(survey.agreed * hop_s > convincing_s ? 0.1 : 0.3);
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
        std::size_t back = epoch;
        for (int frames = 0; back < epochs && !is_level(back); ++back) {
            frames += counts[back];
            if (frames > longest_visit_frames) back = epochs;
        }
        const bool visit = back > epoch && back < epochs;
        if (counts[epoch] == 0 || visit) continue;
        if (!is_level(epoch)) ++count;
        merged[epoch] = count - 1;
        level_s = fit.clock.segment_offsets_s[epoch];
    }
    std::erase_if(delays, [&](const Delay& delay) { return !merged[delay.epoch]; });
    for (Delay& delay : delays) delay.epoch = *merged[delay.epoch];
    return count != epochs;
}

PairFit fit_epochs(std::vector<Delay>& delays) {
    const PairFit fit = fit_pair(delays, {});
    return merge_epochs(delays, fit) ? fit_pair(delays, {}) : fit;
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

std::vector<bool> moving_paths(const SecondLook& look, std::size_t paths) {
    const auto least_judged = std::clamp<std::ptrdiff_t>(std::ssize(look.delays) / 2, 3, frames_to_judge_stillness);
    std::vector<bool> moving(paths, true);
    for (const auto& [id, tally] : look.tallies) {
        moving[id] = tally.judged < least_judged || tally.restlessness > restless * tally.judged;
    }
    return moving;
}

}  // namespace

std::optional<PairStudy> study_pair(const TrackPair& pair, const Seed& seed) {
    Survey survey = survey_whole(pair, seed);
    if (!is_one_scene(survey)) return std::nullopt;
    PairStudy study{.fit = fit_epochs(survey.delays), .agreement = survey.agreement()};
    study.steps = find_steps(pair, survey, study.fit);

    SecondLook look = look_again(pair, survey, study.fit, study.steps);
    study.fit = fit_pair(look.delays, moving_paths(look, survey.paths.size()));
    // Until they fade from it, a fingerprint holds the first frames, which were cut before the rate was known.
    if (!study.fit.swaying && look.delays.size() < 4 * AcousticPath::memory_frames) {
        for (const auto& [id, tally] : look.tallies) survey.paths[id]->replace_fingerprint(tally.transfer.phase);
        look = look_again(pair, survey, study.fit, study.steps);
        const std::vector<bool> moving = moving_paths(look, survey.paths.size());
        study.fit = fit_pair(look.delays, moving);
        if (!study.fit.swaying && study.fit.clock.sigma_s > noisy_doubt_s) {
            for (const auto& [id, tally] : look.tallies) {
                if (!moving[id]) polish(pair, study.fit, id, look.delays);
            }
            study.fit = fit_pair(look.delays, moving);
        }
    }
    if (look.tallies.empty()) return std::nullopt;

    study.delays = std::move(look.delays);
    for (std::size_t i = 0; i < study.steps.size(); ++i) study.steps[i].size_s = study.fit.step_s(i + 1);
    study.direct.resize(survey.paths.size(), {0, 1});
    for (const auto& [id, tally] : look.tallies) {
        study.direct[id] = find_direct_sound(tally.transfer, compare_leading_edges(pair, study.delays, id));
        if (id == study.fit.main_path) study.main_transfer = std::make_unique<Transfer>(tally.transfer);
    }
    return study;
}

}  // namespace fieldloom::audio
