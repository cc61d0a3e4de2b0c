#include "fieldloom/audio/mix/activity.hpp"

#include <map>

namespace fieldloom::audio {
namespace {

constexpr int longest_pause = ticks_per_second / 2;
constexpr int longest_call_delay = ticks_per_second / 2;

/// Gathers the ticks that pass `is_own` into stretches. Runs of under 60 ms are chance.
template <typename Test>
std::vector<Ticks> gather(Ticks range, const Test& is_own) {
    std::vector<Ticks> stretches;
    for (int tick = range.first; tick < range.end; ++tick) {
        const int first = tick;
        while (tick < range.end && is_own(tick)) ++tick;
        if (tick - first < 3) continue;
        if (stretches.empty() || first - stretches.back().end > longest_pause) stretches.push_back({first, tick});
        stretches.back().end = tick;
    }
    return stretches;
}

/// For each member and tick: whether it is louder than the others' sound, and its echoes, can account for.
std::vector<std::vector<bool>> beyond_bleed(std::span<const MixSource> sources, const Cast& cast, Ticks range) {
    constexpr float echo_fall_db = 1.5F;  // In a tick; a room with a reverberation time of 0.8 s.
    constexpr float widest_margin_db = 6;
    const std::size_t count = cast.microphones.size();
    const auto sound = [&](std::size_t i, int tick) { return sources[cast.microphones[i]].hearing.at(tick); };

    // Microphones that hear each other's talkers almost as well as their own leave less room for a margin.
    auto limit_db = cast.bleed_db;
    for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t j = 0; j < count; ++j) {
            limit_db[i][j] += std::min(widest_margin_db, -(cast.bleed_db[i][j] + cast.bleed_db[j][i]) / 2);
        }
    }
    std::vector own(count, std::vector<bool>(range.size()));
    std::vector<float> held_db(count, silence_db);
    for (int tick = range.first; tick < range.end; ++tick) {
        for (std::size_t j = 0; j < count; ++j) {
            held_db[j] = std::max(held_db[j] - echo_fall_db, sound(j, tick).level_db());
        }
        for (std::size_t i = 0; i < count; ++i) {
            if (!sound(i, tick).heard) continue;
            float bleed = 0;
            for (std::size_t j = 0; j < count; ++j) bleed += db_to_power(held_db[j] + limit_db[i][j]);
            own[i][tick - range.first] = db_to_power(sound(i, tick).level_db()) > bleed;
        }
    }
    return own;
}

struct Repeat {
    Ticks phrase;
    int delay = 0;
    float likeness = -1;  ///< The correlation of the two envelopes at that delay.
};

Repeat find_repeat(const Hearing& original, const Hearing& call, Ticks phrase) {
    const auto envelope = [](const Hearing& hearing, Ticks ticks) {
        std::vector<double> values;
        for (int tick = ticks.first; tick < ticks.end; ++tick) {
            values.push_back(db_to_power(hearing.at(tick).level_db() / 2));
        }
        return values;
    };
    const Ticks compared = phrase.widened(2, 2);
    const auto said = envelope(original, compared);
    const auto relayed = envelope(call, compared.widened(longest_call_delay, longest_call_delay));
    Repeat best{phrase};
    for (int shift = 0; shift <= 2 * longest_call_delay; ++shift) {
        double x = 0, y = 0, xx = 0, yy = 0, xy = 0;
        for (std::size_t i = 0; i < said.size(); ++i) {
            const double a = said[i], b = relayed[i + shift];
            x += a, y += b, xx += a * a, yy += b * b, xy += a * b;
        }
        const double n = compared.size();
        const double spread = (n * xx - x * x) * (n * yy - y * y);
        const auto likeness = static_cast<float>(spread > 0 ? (n * xy - x * y) / std::sqrt(spread) : 0);
        if (likeness > best.likeness) best = {phrase, shift - longest_call_delay, likeness};
    }
    return best;
}

enum class Origin : std::uint8_t { fresh, doubtful, repeated };

/// For each tick of the call's extent, whether it repeats something known.
std::vector<Origin> origins(std::span<const MixSource> sources, const Hearing& call, std::span<const Activity> known) {
    std::map<std::size_t, std::vector<Repeat>> repeats;
    for (const Activity& activity : known) {
        const Hearing& original = sources[activity.microphone].hearing;
        for (const Ticks phrase : split_into_phrases(original, activity.ticks.within(call.extent()))) {
            repeats[activity.microphone].push_back(find_repeat(original, call, phrase));
        }
    }
    std::vector<Origin> result(call.sounds.size(), Origin::fresh);
    const auto mark = [&](Ticks ticks, Origin origin) {
        const Ticks inside = ticks.within(call.extent());
        for (int tick = inside.first; tick < inside.end; ++tick) {
            Origin& marked = result[tick - call.extent().first];
            marked = std::max(marked, origin);
        }
    };
    for (const auto& [microphone, found] : repeats) {
        std::vector<float> likenesses;
        for (const Repeat& repeat : found) likenesses.push_back(repeat.likeness);
        if (quantile(std::move(likenesses), 0.5) < 0.55F) continue;  // The call does not carry this talker.
        for (const Repeat& repeat : found) {
            mark(repeat.phrase.widened(longest_call_delay, longest_call_delay), Origin::doubtful);
            // A poor likeness is a jump of the delay, or the guest speaking too.
            if (repeat.likeness > 0.8F)
                mark(repeat.phrase.widened(3 - repeat.delay, 5 + repeat.delay), Origin::repeated);
        }
    }
    return result;
}

}  // namespace

std::vector<Activity> find_activity(std::span<const MixSource> sources, const Cast& cast, Ticks range) {
    const auto own = beyond_bleed(sources, cast, range);
    std::vector<Activity> found;
    std::vector<bool> speaking(range.size());
    for (std::size_t i = 0; i < own.size(); ++i) {
        const Hearing& hearing = sources[cast.microphones[i]].hearing;
        const auto is_own = [&](int tick) { return own[i][tick - range.first]; };
        for (const Ticks ticks : gather(range, is_own)) {
            int sounding = 0;
            int voiced = 0;
            for (int tick = ticks.first; tick < ticks.end; ++tick) {
                sounding += is_own(tick);
                voiced += is_own(tick) && hearing.at(tick).voiced;
            }
            found.push_back({cast.microphones[i], ticks, voiced >= std::max(4, sounding / 4)});
            if (found.back().spoken) std::fill_n(speaking.begin() + (ticks.first - range.first), ticks.size(), true);
        }
    }
    std::erase_if(found, [&](const Activity& activity) {
        const Ticks near = activity.ticks.widened(longest_pause, longest_pause).within(range);
        const auto first = speaking.begin() + (near.first - range.first);
        return !activity.spoken && std::find(first, first + near.size(), true) != first + near.size();
    });
    std::ranges::stable_sort(found, {}, [](const Activity& activity) { return activity.ticks.first; });
    return found;
}

std::vector<Activity> find_unrepeated(std::span<const MixSource> sources, std::size_t call,
                                      std::span<const Activity> known) {
    const Hearing& hearing = sources[call].hearing;
    const auto origin = origins(sources, hearing, known);
    const auto origin_at = [&](int tick) { return origin[tick - hearing.extent().first]; };
    const auto may_be_own = [&](int tick) { return hearing.at(tick).heard && origin_at(tick) != Origin::repeated; };

    std::vector<Activity> found;
    for (const Ticks ticks : gather(hearing.extent(), may_be_own)) {
        int fresh_vowels = 0;
        for (int tick = ticks.first; tick < ticks.end; ++tick) {
            fresh_vowels += hearing.at(tick).heard && hearing.at(tick).voiced && origin_at(tick) == Origin::fresh;
        }
        if (fresh_vowels >= 6) found.push_back({call, ticks, true});
    }
    return found;
}

std::vector<Ticks> split_into_phrases(const Hearing& hearing, Ticks ticks) {
    constexpr int shortest = 30;
    constexpr int longest = 125;
    const auto level_around = [&](int tick) {
        int sum = 0;
        for (int i = -3; i < 3; ++i) sum += hearing.at(tick + i).level;
        return sum;
    };
    std::vector<Ticks> phrases;
    while (ticks.size() > longest) {
        int quietest = ticks.first + shortest;
        for (int tick = quietest; tick < std::min(ticks.first + longest, ticks.end - shortest); ++tick) {
            if (level_around(tick) < level_around(quietest)) quietest = tick;
        }
        phrases.push_back({ticks.first, quietest});
        ticks.first = quietest;
    }
    if (ticks.size() > 0) phrases.push_back(ticks);
    return phrases;
}

}  // namespace fieldloom::audio
