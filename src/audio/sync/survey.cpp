#include "fieldloom/audio/sync/survey.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fieldloom::audio {
namespace {

constexpr int misses_before_search = 10;
constexpr int misses_between_searches = 200;
constexpr double longest_rewind_s = 15;
/// Two held vowels can agree for a moment at any lag, and start a path that is never heard again.
constexpr int frames_of_a_real_path = 6;

class Walk {
public:
    Walk(const TrackPair& pair, const SurveyPlan& plan, DelayTracker& tracker, Survey& survey)
        : pair_(pair), plan_(plan), tracker_(tracker), survey_(survey) {}

    /// Returns the clock as it stood once it had settled, and at the walk's first frame.
    Lock run(std::int64_t frame, int direction) {
        const double first_s = static_cast<double>(frame) * hop_s;
        Lock at_first = tracker_.clock(first_s);
        Lock last = at_first;
        const std::size_t known = survey_.delays.size();
        int misses = 0;
        for (int next_search = misses_before_search;; frame += direction) {
            const Lock now = tracker_.clock(static_cast<double>(frame) * hop_s);
            const bool ended = !pair_.holds(now) || now.a_s < plan_.from_s || now.a_s > plan_.to_s;
            if (!ended && step(now, misses)) {
                last = tracker_.clock(now.a_s);
                next_search = misses_before_search;
                if (survey_.delays.size() < known + 30) at_first.rate = last.rate;
            }
            if (plan_.find_again && (misses >= next_search || (ended && misses >= 3))) {
                next_search = misses + std::min(2 * misses, misses_between_searches);
                if (const auto lock = plan_.find_again(last, now); lock && is_ahead(*lock, last, now, direction)) {
                    // The new lock may hold from well before the place where it was found.
                    const double room_s =
                        std::min(direction * (lock->a_s - last.a_s), direction * (lock->b_s() - last.b_s()));
                    last = lock->at(lock->a_s - direction * std::min(room_s - hop_s, longest_rewind_s));
                    tracker_.restart(last);
                    frame = std::llround(last.a_s / hop_s) - direction;
                    continue;
                }
            }
            if (ended) return at_first;
        }
    }

private:
    /// Time runs one way on both devices. Asking for a new place each time also makes sure that the walk ends.
    static bool is_ahead(const Lock& lock, const Lock& last, const Lock& now, int direction) {
        return direction * (lock.a_s - last.a_s) > hop_s && direction * (lock.b_s() - last.b_s()) > hop_s &&
               std::abs(lock.lag_s - now.lag_s) > 0.02;
    }

    bool step(const Lock& now, int& misses) {
        const auto delay = tracker_.step(now.a_s);
        const bool heard = pair_.a->has_sound(now.a_s, hop_s / 2) && pair_.b->has_sound(now.b_s(), hop_s / 2);
        survey_.heard += heard ? 1 : 0;
        survey_.agreed += heard && delay ? 1 : 0;
        misses = delay ? 0 : misses + (heard ? 1 : 0);
        if (delay) survey_.delays.push_back(*delay);
        return delay.has_value();
    }

    const TrackPair& pair_;
    const SurveyPlan& plan_;
    DelayTracker& tracker_;
    Survey& survey_;
};

}  // namespace

bool TrackPair::holds(const Lock& lock) const {
    constexpr double margin_s = hop_s / 2;
    return lock.a_s > margin_s && lock.a_s < a->duration_s() - margin_s && lock.b_s() > margin_s &&
           lock.b_s() < b->duration_s() - margin_s;
}

bool Survey::agrees_in(double share) const {
    constexpr std::size_t frames_of_a_word = 4;
    if (delays.size() < frames_of_a_word) return false;
    const bool word_by_word = delays.size() < 3 * frames_of_a_word && delays.back().epoch > 0;
    return !word_by_word && agreed >= share * heard + 1.5;
}

Survey survey(const TrackPair& pair, const Seed& seed, const SurveyPlan& plan) {
    Survey result;
    DelayTracker tracker(*pair.a, *pair.b, seed);
    Walk walk(pair, plan, tracker, result);
    // A little before the seed's middle, so that the first frames are all ones it vouches for.
    std::int64_t first = std::llround(seed.lock.a_s / hop_s) - 2;
    for (int i = 0; i < 4 && !pair.holds(seed.lock.at(static_cast<double>(first) * hop_s)); ++i) ++first;
    tracker.restart(walk.run(first, 1), 0);
    walk.run(first - 1, -1);

    result.paths = tracker.take_paths();
    const auto frames_of = [](const auto& path) { return path ? path->frames() : 0; };
    const int least =
        std::min(frames_of_a_real_path, frames_of(*std::ranges::max_element(result.paths, {}, frames_of)));
    for (auto& path : result.paths) {
        if (path && (path->frames() < least || !path->is_centred())) path = nullptr;
    }
    std::erase_if(result.delays, [&](const Delay& delay) { return !result.paths[delay.path]; });
    result.agreed = std::min(result.agreed, static_cast<int>(result.delays.size()));

    std::ranges::sort(result.delays, {}, &Delay::a_s);
    std::size_t epoch = 0;
    std::size_t previous = result.delays.empty() ? 0 : result.delays.front().epoch;
    for (Delay& delay : result.delays) {
        if (std::exchange(previous, delay.epoch) != delay.epoch) ++epoch;
        delay.epoch = epoch;
    }
    return result;
}

}  // namespace fieldloom::audio
