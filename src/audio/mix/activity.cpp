#include "fieldloom/audio/mix/activity.hpp"

#include <map>

#include "fieldloom/audio/statistics.hpp"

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

enum class Evidence : std::uint8_t { none, weak, strong };

/// How far above the bleed, over all bands, a member must be for strong evidence. A talker who leans back raises the
/// bleed by a few decibels; microphones that hear each other's talkers almost as well as their own leave less room.
float strong_excess_db(const Cast& cast, std::size_t i) {
    float excess_db = 7;
    for (std::size_t j = 0; j < cast.microphones.size(); ++j) {
        float round_trip_db = 0;
        for (std::size_t band = 0; band < voice_band_count; ++band) {
            round_trip_db += power_to_db(cast.bleed[i][j][band] * cast.bleed[j][i][band]) / voice_band_count;
        }
        excess_db = std::min(excess_db, -0.4F * round_trip_db);
    }
    return std::max(2.F, excess_db);
}

/// Band by band, because two voices seldom fill the same band at the same moment.
Evidence weigh(const Sound& sound, const VoiceBands<float>& bleed, const VoiceBands<Level>& noise, float strong_db) {
    float excess_db = 0;
    float all_bleed = 0;
    for (std::size_t band = 0; band < voice_band_count; ++band) {
        const float expected_db = power_to_db(bleed[band] + 2 * noise[band].power());
        excess_db += std::max(0.F, sound.bands[band].db() - expected_db) / voice_band_count;
        all_bleed += bleed[band];
    }
    if (excess_db > strong_db || sound.level.power() > 16 * all_bleed) return Evidence::strong;
    return excess_db > strong_db / 2 + 0.5F ? Evidence::weak : Evidence::none;
}

/// For each member and tick: whether it is louder than the others' sound, and its echoes, can account for.
std::vector<std::vector<Evidence>> beyond_bleed(std::span<const MixSource> sources, const Cast& cast, Ticks range) {
    constexpr float echo_fall = 0.7F;  // In a tick; a room with a reverberation time of 0.8 s.
    const std::size_t count = cast.microphones.size();
    std::vector<float> strong_db;
    for (std::size_t i = 0; i < count; ++i) strong_db.push_back(strong_excess_db(cast, i));

    std::vector evidence(count, std::vector<Evidence>(range.size()));
    std::vector<Sound> sounds(count);
    std::vector<VoiceBands<float>> held(count);
    for (int tick = range.first; tick < range.end; ++tick) {
        for (std::size_t j = 0; j < count; ++j) {
            sounds[j] = sources[cast.microphones[j]].hearing.at(tick);
            for (std::size_t band = 0; band < voice_band_count; ++band) {
                held[j][band] = std::max(held[j][band] * echo_fall, sounds[j].bands[band].power());
            }
        }
        for (std::size_t i = 0; i < count; ++i) {
            if (!sounds[i].heard) continue;
            VoiceBands<float> bleed{};
            for (std::size_t j = 0; j < count; ++j) {
                for (std::size_t band = 0; band < voice_band_count; ++band)
                    bleed[band] += held[j][band] * cast.bleed[i][j][band];
            }
            const Hearing& hearing = sources[cast.microphones[i]].hearing;
            const auto& noise = hearing.noise[tick / ticks_per_beat - hearing.first_beat];
            evidence[i][tick - range.first] = weigh(sounds[i], bleed, noise, strong_db[i]);
        }
    }
    return evidence;
}

/// Weak evidence counts only beside strong.
std::vector<bool> believe(std::span<const Evidence> evidence) {
    const Ticks all{0, static_cast<int>(evidence.size())};
    std::vector<bool> own(evidence.size());
    for (const Ticks sure : gather(all, [&](int at) { return evidence[at] == Evidence::strong; })) {
        const Ticks near = sure.widened(longest_pause, longest_pause).within(all);
        for (int at = near.first; at < near.end; ++at) own[at] = evidence[at] != Evidence::none;
    }
    return own;
}

/// A sentence trails off, and under another voice its last words cannot be told from bleed. So a talker who has been
/// talked over for a while is taken to go on a little longer. The activities must be in order of start.
void allow_for_masking(std::span<Activity> activities) {
    for (auto first = activities.begin(); first != activities.end(); ++first) {
        for (auto second = first + 1; second != activities.end() && second->ticks.first < first->ticks.end; ++second) {
            if (first->microphone == second->microphone || first->ticks.within(second->ticks).size() < ticks_per_second)
                continue;
            const auto [sooner, later] = std::minmax({first->ticks.end, second->ticks.end});
            (first->ticks.end == sooner ? first : second)->ticks.end = std::min(later, sooner + longest_pause);
        }
    }
}

/// Pearson's, of `a` and the start of `b`.
double correlation(std::span<const double> a, std::span<const double> b) {
    double sum_a = 0, sum_b = 0, squares_a = 0, squares_b = 0, products = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
        sum_a += a[i];
        sum_b += b[i];
        squares_a += a[i] * a[i];
        squares_b += b[i] * b[i];
        products += a[i] * b[i];
    }
    const auto count = static_cast<double>(a.size());
    const double spread = (count * squares_a - sum_a * sum_a) * (count * squares_b - sum_b * sum_b);
    return spread > 0 ? (count * products - sum_a * sum_b) / std::sqrt(spread) : 0;
}

struct Repeat {
    Ticks phrase;
    int delay = 0;
    float likeness = -1;  ///< The correlation of the two envelopes at that delay, over the bands that a call carries.
};

constexpr float sure_likeness = 0.75F;

Repeat find_repeat(const Hearing& original, const Hearing& call, Ticks phrase) {
    constexpr std::size_t call_bands = 5;
    const Ticks compared = phrase.widened(2, 2);
    std::array<double, 2 * longest_call_delay + 1> likeness{};
    for (std::size_t band = 0; band < call_bands; ++band) {
        const auto envelope = [band](const Hearing& hearing, Ticks ticks) {
            std::vector<double> values;
            for (int tick = ticks.first; tick < ticks.end; ++tick) {
                values.push_back(std::sqrt(hearing.at(tick).bands[band].power()));
            }
            return values;
        };
        const auto said = envelope(original, compared);
        const auto relayed = envelope(call, compared.widened(longest_call_delay, longest_call_delay));
        for (std::size_t shift = 0; shift < likeness.size(); ++shift) {
            likeness[shift] += correlation(said, std::span(relayed).subspan(shift)) / call_bands;
        }
    }
    const auto* best = std::ranges::max_element(likeness);
    return {phrase, static_cast<int>(best - likeness.data()) - longest_call_delay, static_cast<float>(*best)};
}

/// A phrase that fits no one delay is tried in halves, in case the delay jumped inside it.
void add_repeats(const Hearing& original, const Hearing& call, Ticks phrase, std::vector<Repeat>& repeats) {
    const Repeat whole = find_repeat(original, call, phrase);
    if (whole.likeness > sure_likeness || phrase.size() < ticks_per_second) return repeats.push_back(whole);
    const int middle = phrase.first + phrase.size() / 2;
    add_repeats(original, call, {phrase.first, middle}, repeats);
    add_repeats(original, call, {middle, phrase.end}, repeats);
}

enum class Origin : std::uint8_t { fresh, doubtful, repeated };

/// For each tick of the call's extent, whether it repeats something known.
std::vector<Origin> origins(std::span<const MixSource> sources, const Hearing& call, std::span<const Activity> known) {
    std::map<std::size_t, std::vector<Repeat>> repeats;
    for (const Activity& activity : known) {
        const Hearing& original = sources[activity.microphone].hearing;
        for (const Ticks phrase : split_into_phrases(original, activity.ticks.within(call.extent()))) {
            add_repeats(original, call, phrase, repeats[activity.microphone]);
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
        if (quantile(std::move(likenesses), 0.5) < 0.6F) continue;  // The call does not carry this talker.
        for (const Repeat& repeat : found) {
            mark(repeat.phrase.widened(longest_call_delay, longest_call_delay), Origin::doubtful);
            if (repeat.likeness < sure_likeness) continue;  // The guest may be speaking too.
            mark(repeat.phrase.widened(3 - repeat.delay, 5 + repeat.delay), Origin::repeated);
        }
    }
    return result;
}

}  // namespace

std::vector<Activity> find_activity(std::span<const MixSource> sources, const Cast& cast, Ticks range) {
    const auto evidence = beyond_bleed(sources, cast, range);
    std::vector<Activity> found;
    std::vector<bool> speaking(range.size());
    for (std::size_t i = 0; i < evidence.size(); ++i) {
        const Hearing& hearing = sources[cast.microphones[i]].hearing;
        const std::vector<bool> own = believe(evidence[i]);
        const auto is_own = [&](int tick) { return own[tick - range.first]; };
        for (const Ticks ticks : gather(range, is_own)) {
            int sounding = 0;
            int voiced = 0;
            for (int tick = ticks.first; tick < ticks.end; ++tick) {
                // At other times the pitch may be the bleed's.
                if (evidence[i][tick - range.first] != Evidence::strong) continue;
                ++sounding;
                voiced += hearing.at(tick).voiced;
            }
            // Most speech is half voiced, and a hoarse voice a sixth.
            found.push_back({cast.microphones[i], ticks, voiced >= std::max(5, sounding / 8)});
            if (found.back().spoken) std::fill_n(speaking.begin() + (ticks.first - range.first), ticks.size(), true);
        }
    }
    const auto anyone_speaks = [&](Ticks ticks) {
        const auto first = speaking.begin() + (ticks.within(range).first - range.first);
        const auto end = first + ticks.within(range).size();
        return std::find(first, end, true) != end;
    };
    std::erase_if(found, [&](const Activity& activity) {
        const auto [first, end] = activity.ticks;
        return !activity.spoken && anyone_speaks({first - longest_pause, first}) &&
               anyone_speaks({end, end + longest_pause});
    });
    std::ranges::stable_sort(found, {}, [](const Activity& activity) { return activity.ticks.first; });
    allow_for_masking(found);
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
        float sum = 0;
        for (int i = -3; i < 3; ++i) sum += hearing.at(tick + i).level.db();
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
