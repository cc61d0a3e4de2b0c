#include "fieldloom/audio/mix/casting.hpp"

#include <limits>
#include <tuple>

#include "fieldloom/audio/statistics.hpp"

namespace fieldloom::audio {
namespace {

/// Two equally placed microphones differ in clarity by about 0.2 dB from beat to beat; twice the distance costs 0.5.
constexpr float handicap_db = 0.3F;
/// How much louder than its bleed a microphone must be for the sound to come from another place.
constexpr float other_place_db = 4;
/// The same, against a member with less of a handicap. A camera's automatic gain alone can make the smaller step.
constexpr float plainly_other_place_db = 10;

}  // namespace

Casting::Casting(std::span<const MixSource> sources) : sources_(sources) {
    int longest = 0;
    for (const MixSource& source : sources) {
        const Hearing& hearing = source.hearing;
        Record& record = records_.emplace_back(Record{.first_beat = hearing.first_beat});
        for (const Ticks working : hearing.working) record.working_ticks += working.size();
        longest = std::max(longest, record.working_ticks);

        int beats_heard = 0;
        std::vector<float> speech_db{silence_db};
        for (const float clarity : hearing.clarity) {
            const int end = (record.first_beat + static_cast<int>(record.beats.size()) + 1) * ticks_per_beat;
            double power = 0;
            int heard = 0;
            int voiced = 0;
            for (int tick = end - ticks_per_second; tick < end; ++tick) {
                const Sound sound = hearing.at(tick);
                power += sound.level.power() / ticks_per_second;
                heard += sound.heard;
                voiced += sound.heard && sound.voiced;
            }
            const bool working = hearing.works_throughout({end - ticks_per_second, end});
            record.beats.push_back({power_to_db(power), clarity, working, heard >= 3, voiced >= 8});
            beats_heard += record.beats.back().heard;
            if (record.beats.back().spoken) speech_db.push_back(record.beats.back().level_db);
        }
        record.top_db = quantile(std::move(speech_db), 0.99);
        most_beats_heard_ = std::max(most_beats_heard_, beats_heard);
    }
    // A change of microphone is audible, so one that is there only for a while has to be plainly better.
    for (std::size_t i = 0; i < sources.size(); ++i) {
        records_[i].handicap_db = handicap_db * (sources[i].on_camera + (2 * records_[i].working_ticks < longest));
    }
}

std::size_t Casting::winner(const std::vector<std::size_t>& members, int beat) const {
    // Outdoors or in a dead room all are equally clear. Bleed then shows by lying far below a microphone's own talker.
    const auto below_top_db = [&](std::size_t member) {
        return records_[member].top_db - records_[member].at(beat).level_db;
    };
    float least_below_db = -silence_db;
    for (const std::size_t member : members) {
        if (records_[member].at(beat).spoken) least_below_db = std::min(least_below_db, below_top_db(member));
    }
    std::size_t best = members.size();
    float best_score = silence_db;
    for (std::size_t i = 0; i < members.size(); ++i) {
        const Record& record = records_[members[i]];
        const float faintness_db = std::clamp(0.1F * (below_top_db(members[i]) - least_below_db - 3), 0.F, 0.6F);
        const float score = record.at(beat).clarity - record.handicap_db - faintness_db;
        if (!record.at(beat).heard || score <= best_score) continue;
        best = i;
        best_score = score;
    }
    return best;
}

std::vector<std::vector<int>> Casting::beats_won(const std::vector<std::size_t>& members) const {
    int first = 0;
    int end = std::numeric_limits<int>::max();
    for (const std::size_t member : members) {
        const Record& record = records_[member];
        first = std::max(first, record.first_beat);
        end = std::min(end, record.first_beat + static_cast<int>(record.beats.size()));
    }
    std::vector<std::vector<int>> won(members.size());
    for (int beat = first; beat < end; ++beat) {
        if (!std::ranges::all_of(members, [&](std::size_t m) { return records_[m].at(beat).working; })) continue;
        if (const std::size_t i = winner(members, beat); i < members.size()) won[i].push_back(beat);
    }
    return won;
}

const Casting::Trial& Casting::trial(const std::vector<std::size_t>& members) {
    const auto [entry, is_new] = trials_.try_emplace(members);
    Trial& result = entry->second;
    if (!is_new) return result;

    const std::size_t count = members.size();
    const auto won = beats_won(members);
    const auto louder_db = [&](std::size_t i, std::size_t j, int beat) {
        return records_[members[i]].at(beat).level_db - records_[members[j]].at(beat).level_db;
    };
    result.members = members;
    std::vector usual_db(count, std::vector(count, silence_db));
    auto low_db = usual_db;
    for (std::size_t j = 0; j < count; ++j) {
        result.wins.push_back(static_cast<int>(won[j].size()));
        result.beats_heard += result.wins.back();
        for (std::size_t i = 0; i < count && !won[j].empty(); ++i) {
            if (i == j) continue;
            std::vector<float> differences;
            for (const int beat : won[j]) differences.push_back(louder_db(i, j, beat));
            usual_db[i][j] = quantile(differences, 0.5);
            low_db[i][j] = quantile(differences, 0.1);
        }
    }
    const auto wins_of_its_own = [&](std::size_t i, const auto& bleed_db) {
        return std::ranges::count_if(won[i], [&](int beat) {
            for (std::size_t j = 0; j < count; ++j) {
                const bool outsider = records_[members[i]].handicap_db > records_[members[j]].handicap_db;
                const float needed_db = outsider ? plainly_other_place_db : other_place_db;
                if (louder_db(i, j, beat) < bleed_db[i][j] + needed_db) return false;
            }
            return records_[members[i]].at(beat).spoken;
        });
    };
    for (std::size_t i = 0; i < count; ++i) {
        const int least = std::max(2, result.beats_heard / 1000);
        result.needed.push_back(wins_of_its_own(i, usual_db) >= std::max(least, result.wins[i] / 4));
        result.likely.push_back(wins_of_its_own(i, low_db) >= std::max(least, result.wins[i] * 2 / 3));
    }
    return result;
}

std::size_t Casting::spare_member(const Trial& trial) const {
    const std::size_t count = trial.members.size();
    // Where they hardly ran together there is nothing to judge by. Letting the least likely go brings more.
    const bool judged = trial.beats_heard >= std::min(8, most_beats_heard_ / 2);
    const auto claim = [&](std::size_t i) {
        const Record& record = records_[trial.members[i]];
        return std::tuple(judged && trial.likely[i], judged ? trial.wins[i] : 0, -record.handicap_db,
                          record.working_ticks);
    };
    std::size_t spare = count;
    for (std::size_t i = 0; i < count && count > 1; ++i) {
        if (!(judged && trial.needed[i]) && (spare == count || claim(i) <= claim(spare))) spare = i;
    }
    return spare;
}

Cast Casting::measure_bleed(const std::vector<std::size_t>& members) const {
    constexpr std::size_t enough_beats = 200;
    const auto energy = [&](std::size_t i, std::size_t band, int beat) {
        const int end = (beat + 1) * ticks_per_beat;
        double sum = 0;
        for (int tick = end - ticks_per_second; tick < end; ++tick) {
            sum += sources_[members[i]].hearing.at(tick).bands[band].power();
        }
        return sum;
    };
    const auto won = beats_won(members);
    Cast cast{members, std::vector(members.size(), std::vector<VoiceBands<float>>(members.size()))};
    for (std::size_t j = 0; j < members.size(); ++j) {
        for (std::size_t i = 0; i < members.size() && !won[j].empty(); ++i) {
            for (std::size_t band = 0; band < voice_band_count && i != j; ++band) {
                std::vector<float> ratios;
                for (std::size_t k = 0; k < won[j].size(); k += 1 + won[j].size() / enough_beats) {
                    ratios.push_back(static_cast<float>(energy(i, band, won[j][k]) / energy(j, band, won[j][k])));
                }
                cast.bleed[i][j][band] = quantile(std::move(ratios), 0.5);
            }
        }
    }
    return cast;
}

const Cast& Casting::choose(const std::vector<std::size_t>& available) {
    if (available.empty()) return casts_[available];
    std::vector<std::size_t> members = available;
    std::vector<std::size_t> let_go;
    for (std::size_t spare = 0; (spare = spare_member(trial(members))) < members.size();) {
        let_go.push_back(members[spare]);
        members.erase(members.begin() + static_cast<std::ptrdiff_t>(spare));
    }
    // One may have gone only because its talker was silent for the short time that another was running.
    std::ranges::reverse(let_go);
    for (const std::size_t again : let_go) {
        std::vector<std::size_t> larger = members;
        larger.insert(std::ranges::upper_bound(larger, again), again);
        if (spare_member(trial(larger)) == larger.size()) members = larger;
    }
    if (!casts_.contains(members)) casts_[members] = measure_bleed(members);
    return casts_[members];
}

}  // namespace fieldloom::audio
