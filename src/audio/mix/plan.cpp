#include "fieldloom/audio/mix/plan.hpp"

#include <optional>
#include <set>

#include "fieldloom/audio/mix/activity.hpp"
#include "fieldloom/audio/mix/leveller.hpp"

namespace fieldloom::audio {
namespace {

/// The K-weighted mean square that reads -16 LUFS when two channels carry it.
constexpr float talker_db = -18.3F;
/// A microphone opens this long before its talker is certain, and closes this long after.
constexpr int lead_ticks = 5;
/// Closing for less would flutter, and lose words that lie under another voice.
constexpr int shortest_closing_ticks = 45;
/// A scene is judged with this much of the sound around it, so that a stand-in for a moment has the right level.
constexpr int context_ticks = 75;
/// A talker who was silent for this long begins a new turn.
constexpr int turn_gap_ticks = 3 * ticks_per_second;

/// A time in which the cast stays the same.
struct Scene {
    Ticks ticks;
    const Cast* cast = nullptr;
};

struct Opening {
    std::size_t microphone = 0;
    Ticks ticks;
};

/// One microphone's phrases, and the tick from which each one's gain holds.
struct Script {
    std::vector<int> starts;
    std::vector<Phrase> phrases;
    int end = 0;  ///< Of the last phrase.
};

bool hears_anything(const MixSource& source) {
    return std::ranges::any_of(source.hearing.sounds, [](const Sound& sound) { return sound.heard; });
}

/// Pitch tells speech from coughs, but not where everyone whispers.
void allow_whispers(std::span<MixSource> sources) {
    const auto has_vowels = [](const MixSource& source) {
        const auto& sounds = source.hearing.sounds;
        const auto voiced =
            std::ranges::count_if(sounds, [](const Sound& sound) { return sound.heard && sound.voiced; });
        return 25 * voiced > std::ranges::count_if(sounds, [](const Sound& sound) { return sound.heard; });
    };
    if (std::ranges::any_of(sources, has_vowels)) return;
    for (MixSource& source : sources) {
        for (Sound& sound : source.hearing.sounds) sound.voiced = sound.heard;
    }
}

void settle(std::span<MixSource> sources) {
    for (MixSource& source : sources) source.hearing.settle();
    // A microphone of nothing but hiss is dead, unless all are so: then the steady sound is what was meant.
    const bool any_hears = std::ranges::any_of(sources, hears_anything);
    for (MixSource& source : sources) {
        if (hears_anything(source)) continue;
        for (Sound& sound : source.hearing.sounds) sound.heard = !any_hears && sound.loudness.db() > silence_db;
        if (!hears_anything(source)) source.hearing.working.clear();
    }
}

/// The scenes follow each other without a break. A call is cast only where nothing else was recording.
std::vector<Scene> find_scenes(std::span<const MixSource> sources, Casting& casting) {
    std::set<int> changes;
    for (const MixSource& source : sources) {
        for (const Ticks working : source.hearing.working) changes.insert({working.first, working.end});
    }
    std::vector<Scene> scenes;
    for (const int tick : changes) {
        std::vector<std::size_t> direct;
        std::vector<std::size_t> calls;
        for (std::size_t i = 0; i < sources.size(); ++i) {
            if (sources[i].hearing.works_throughout({tick, tick + 1}))
                (sources[i].relayed ? calls : direct).push_back(i);
        }
        const Cast* cast = &casting.choose(direct.empty() ? calls : direct);
        if (!scenes.empty()) scenes.back().ticks.end = tick;
        if (scenes.empty() || scenes.back().cast != cast) scenes.push_back({{tick, tick}, cast});
    }
    return scenes;
}

float mean_loudness_db(const Hearing& hearing, Ticks ticks, bool only_heard) {
    double energy = 0;
    int count = 0;
    for (int tick = ticks.first; tick < ticks.end; ++tick) {
        if (only_heard && !hearing.at(tick).heard) continue;
        energy += hearing.at(tick).loudness.power();
        ++count;
    }
    return power_to_db(energy / std::max(1, count));
}

class Planner {
public:
    Planner(std::span<const MixSource> sources, double tick_s)
        : tick_s_(tick_s),
          sources_(sources),
          casting_(sources),
          scenes_(find_scenes(sources, casting_)),
          scripts_(sources.size()) {
        for (const Scene& scene : scenes_) {
            const Ticks context = scene.ticks.widened(context_ticks, context_ticks);
            for (const Activity& activity : find_activity(sources_, *scene.cast, context)) add(activity, scene.ticks);
        }
        for (std::size_t call = 0; call < sources_.size(); ++call) {
            if (!sources_[call].relayed || sources_[call].hearing.working.empty()) continue;
            for (const Activity& activity : find_unrepeated(sources_, call, activities_)) {
                add(activity, sources_[call].hearing.extent());
            }
        }
        fill_pauses();
        std::ranges::stable_sort(speech_, {}, &Speech::start_s);
    }

    const std::vector<Speech>& speech() const { return speech_; }

    Fader fader(std::size_t microphone) const {
        Fader fader{.dc_offset = sources_[microphone].hearing.dc_offset};
        const std::vector<Ticks> open = open_ticks(microphone);
        if (open.empty()) return fader;
        const std::vector<GainStep> gains = levelling(microphone);
        for (const Ticks ticks : open) {
            auto next = std::ranges::upper_bound(gains.begin() + 1, gains.end(), ticks.first, {}, &GainStep::tick);
            fader.steps.push_back({ticks.first, std::prev(next)->gain});
            for (; next != gains.end() && next->tick < ticks.end; ++next) fader.steps.push_back(*next);
            fader.steps.push_back({ticks.end, 0});
            fader.open_s += ticks.size() * tick_s_;
        }
        return fader;
    }

private:
    /// Takes the part of an activity that lies in `scene`.
    void add(const Activity& activity, Ticks scene) {
        const Ticks open = activity.ticks.widened(lead_ticks, lead_ticks).within(scene);
        if (open.size() <= 0) return;
        const Ticks inside = activity.ticks.within(scene);
        openings_.push_back({activity.microphone, open});
        activities_.push_back({activity.microphone, inside, activity.spoken});
        // Across a short gap, a stand-in may be carrying someone else: no news for the director, but a new level.
        const bool standing_in = scene.size() <= 2 * context_ticks;
        if (activity.spoken && inside.size() > 0 && !standing_in) {
            speech_.push_back({activity.microphone, inside.first * tick_s_, inside.end * tick_s_});
        }

        const Hearing& hearing = sources_[activity.microphone].hearing;
        Script& script = scripts_[activity.microphone];
        // A murmur of agreement or a cough keeps the gain of the speech around it.
        const bool sustained = activity.spoken && activity.ticks.size() >= ticks_per_second;
        const float weight = sustained ? (standing_in ? 3 : 1) : 0.02F;
        for (const Ticks phrase : split_into_phrases(hearing, activity.ticks)) {
            const Ticks held = phrase.widened(phrase.first == activity.ticks.first ? lead_ticks : 0, 0).within(scene);
            if (held.size() <= 0 || (!script.starts.empty() && held.first <= script.starts.back())) continue;
            script.starts.push_back(held.first);
            script.phrases.push_back({mean_loudness_db(hearing, phrase, false),
                                      weight * phrase.size() / ticks_per_second,
                                      phrase.first > script.end + turn_gap_ticks});
            script.end = phrase.end;
        }
    }

    /// Keeps one member of the cast open at all times, so that the room never falls dead.
    void fill_pauses() {
        std::ranges::stable_sort(openings_, {}, [](const Opening& opening) { return opening.ticks.first; });
        const std::vector<Opening> spoken = openings_;
        auto next = spoken.begin();
        std::optional<std::size_t> last;
        int reached = 0;
        for (const Scene& scene : scenes_) {
            const auto& cast = scene.cast->microphones;
            const auto is_cast = [&](std::size_t microphone) { return std::ranges::binary_search(cast, microphone); };
            for (reached = std::max(reached, scene.ticks.first); reached < scene.ticks.end;) {
                if (next != spoken.end() && next->ticks.first <= reached) {
                    if (next->ticks.end > reached && !sources_[next->microphone].relayed) last = next->microphone;
                    reached = std::max(reached, next->ticks.end);
                    ++next;
                    continue;
                }
                const int end = next == spoken.end() ? scene.ticks.end : std::min(scene.ticks.end, next->ticks.first);
                if (!cast.empty() && !(last && is_cast(*last))) {
                    last = next != spoken.end() && is_cast(next->microphone) ? next->microphone : cast.front();
                }
                if (last) openings_.push_back({*last, {reached, end}});
                reached = end;
            }
        }
        std::ranges::stable_sort(openings_, {}, [](const Opening& opening) { return opening.ticks.first; });
    }

    std::vector<Ticks> open_ticks(std::size_t microphone) const {
        std::vector<Ticks> merged;
        for (const Opening& opening : openings_) {
            if (opening.microphone != microphone) continue;
            if (merged.empty() || opening.ticks.first > merged.back().end + shortest_closing_ticks)
                merged.push_back(opening.ticks);
            merged.back().end = std::max(merged.back().end, opening.ticks.end);
        }
        return merged;
    }

    /// At least one step; the first also holds before its tick.
    std::vector<GainStep> levelling(std::size_t microphone) const {
        const auto gain_for = [](float loudness_db) { return db_to_power((talker_db - loudness_db) / 2); };
        const Script& script = scripts_[microphone];
        // One that is open only in pauses, or for a knock, is set by all that it heard.
        if (std::ranges::none_of(script.phrases, [](const Phrase& phrase) { return phrase.weight_s > 0.5F; })) {
            const Hearing& hearing = sources_[microphone].hearing;
            return {{0, gain_for(mean_loudness_db(hearing, hearing.extent(), true))}};
        }
        std::vector<GainStep> steps;
        const std::vector<float> steady = steady_loudness_db(script.phrases);
        for (std::size_t i = 0; i < steady.size(); ++i) {
            if (i == 0 || steady[i] != steady[i - 1]) steps.push_back({script.starts[i], gain_for(steady[i])});
        }
        return steps;
    }

    double tick_s_;
    std::span<const MixSource> sources_;
    Casting casting_;
    std::vector<Scene> scenes_;
    std::vector<Script> scripts_;
    std::vector<Activity> activities_;
    std::vector<Opening> openings_;
    std::vector<Speech> speech_;
};

void correct_polarity(MixPlan& plan, std::span<const MixSource> sources, const ReadSource& read) {
    std::vector<std::size_t> used;
    for (std::size_t i = 0; i < sources.size(); ++i) {
        if (plan.faders[i].open_s > 0 && !sources[i].relayed) used.push_back(i);
    }
    std::ranges::stable_sort(used, std::greater{}, [&](std::size_t i) { return plan.faders[i].open_s; });
    const std::vector<bool> inverted = find_inverted(sources, used, plan.sample_rate, read);
    for (std::size_t i = 0; i < used.size(); ++i) plan.faders[used[i]].inverted = inverted[i];
}

}  // namespace

MixPlan plan_mix(std::vector<MixSource> sources, int sample_rate, const ReadSource& read) {
    settle(sources);
    allow_whispers(sources);
    const Planner planner(sources, seconds_per_tick(sample_rate));
    MixPlan plan{.sample_rate = sample_rate, .speech = planner.speech()};
    for (std::size_t i = 0; i < sources.size(); ++i) plan.faders.push_back(planner.fader(i));
    correct_polarity(plan, sources, read);
    return plan;
}

}  // namespace fieldloom::audio
