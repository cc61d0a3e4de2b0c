#include "fieldloom/audio/dsp/talkers.hpp"

#include <utility>

namespace fieldloom::audio::dsp {
namespace {

constexpr float peak_fall_db_per_s = 70;
constexpr float top_fall_db_per_s = 10;
constexpr float noise_rise_db_per_s = 3;
constexpr float sounding_db = 9;  ///< Above the noise.
constexpr float highest_vowel_hz = 2000;
constexpr float tail_dip_db = 2;
constexpr float tail_memory_s = 2;       ///< Of tails, which are about a tenth of speech.
constexpr float advantage_memory_s = 2;  ///< Of onsets, likewise.
/// So little is no reason to change the lead.
constexpr float chance_db = 1;
/// An advantage of this much is no accident of the room.
constexpr float clear_db = 2;
constexpr float likeness_memory_s = 60;
constexpr float shared_correlation = 0.25F;
/// Echoes keep the correlation below this.
constexpr float dry_correlation = 0.82F;
constexpr float most_advantage_db = 15;
/// An advantage, and for how long it was seen, that count as a guess: the next words can overturn it.
constexpr float guessed_db = 3 * clear_db;
constexpr float guessed_s = 0.06F;
/// In decibels times seconds: 20 ms of the greatest advantage, or a second of a slight one.
constexpr float evidence_to_lead = 0.15F;
constexpr float look_every_s = 0.04F;
/// A finding lapses unless it comes again within so many looks.
constexpr int looks_to_confirm = 50;
constexpr int looks_to_believe = 3;
/// The advantage that a microphone is given once Precedence has found it closer.
constexpr float favour_db = 4;

}  // namespace

bool Talkers::Microphone::is_fresh(std::size_t band) const {
    return dip_db(band) < 2 && above_noise_db(band) > sounding_db;
}

Talkers::Talkers(int sample_rate, const std::vector<bool>& is_microphone)
    : hop_(hop_near(0.005, sample_rate)),
      hop_s_(static_cast<float>(hop_) / sample_rate),
      fft_(2 * hop_),
      window_(hann_window(2 * hop_)),
      pairs_(is_microphone.size() * is_microphone.size()),
      precedence_(sample_rate, is_microphone.size()) {
    for (std::size_t edge = 0; edge < band_edges_.size(); ++edge) {
        band_edges_[edge] = std::min<std::size_t>(hop_, std::lround(band_edges_hz[edge] * 2 * hop_s_));
    }
    for (const bool takes_part : is_microphone) {
        microphones_.push_back({.takes_part = takes_part, .frame = std::vector<float>(2 * hop_)});
        microphones_.back().noise_db.fill(-silence_db);
    }
}

bool Talkers::is_closer(std::size_t source, std::size_t other) const {
    const Pair& both = pairs_[source * microphones_.size() + other];
    const RunningMean& usual = both.advantage_db;
    // What has been seen only briefly must be all the clearer.
    return both.shares_sound && (usual.value - clear_db) * usual.count * hop_s_ > 0.08F;
}

bool Talkers::has_talker(std::size_t source) const {
    for (std::size_t other = 0; other < microphones_.size(); ++other) {
        if (is_closer(source, other)) return true;
    }
    return false;
}

void Talkers::listen(std::span<const Step> sources) noexcept {
    for (std::size_t i = 0; i < sources.size(); ++i)
        std::ranges::copy(sources[i], &microphones_[i].frame[hop_ + filled_]);
    precedence_.listen(sources);
    filled_ = (filled_ + step_size) % hop_;
    if (filled_ != 0) return;
    for (Microphone& microphone : microphones_) {
        if (microphone.takes_part) measure(microphone);
        if (microphone.sounding && !microphone.is_locked) microphone.unlocked_sound_s += hop_s_;
        microphone.locked_s += hop_s_;
    }
    for (std::size_t first = 0; first < microphones_.size(); ++first) {
        for (std::size_t second = 0; second < first; ++second) {
            learn_likeness(first, second);
            learn_tails(first, second);
        }
    }
    look_for_closer();
    decide();
}

bool Talkers::set_locked(std::size_t source, bool is_locked) noexcept {
    if (std::exchange(microphones_[source].is_locked, is_locked) || !is_locked) return false;
    for (std::size_t other = 0; other < microphones_.size(); ++other) {
        for (Pair* both : {&pair(source, other), &pair(other, source)}) {
            both->advantage_db = as_guess(both->advantage_db);
            both->likeness = {};
        }
    }
    microphones_[source].locked_s = microphones_[source].unlocked_sound_s = 0;
    return true;
}

void Talkers::measure(Microphone& microphone) {
    std::vector<float>& frame = microphone.frame;
    microphone.present = std::search_n(frame.begin(), frame.end(), step_size, 0.F) == frame.end();
    apply_window(frame, window_, fft_.samples());
    std::shift_left(frame.begin(), frame.end(), static_cast<std::ptrdiff_t>(hop_));
    microphone.present_s = microphone.present ? microphone.present_s + hop_s_ : 0;
    microphone.sounding = false;
    microphone.voiceless_s += hop_s_;
    if (!microphone.present) return;

    fft_.forward();
    const bool is_first = microphone.present_s == hop_s_;  // Levels from before a gap mean nothing now.
    const bool is_settled = microphone.present_s > 0.03F;
    for (std::size_t band = 0; band < voice_band_count; ++band) {
        float power = 1e-12F;
        for (std::size_t bin = band_edges_[band]; bin < band_edges_[band + 1]; ++bin)
            power += std::norm(fft_.bins()[bin]);
        float& fast = microphone.power[band];
        float& slow = microphone.slow_power[band];
        const float before_db = power_to_db(slow);
        fast += (power - fast) * (is_first ? 1 : 0.4F);
        slow += (power - slow) * hop_s_ / std::min(microphone.present_s, 0.03F);
        const float level_db = microphone.level_db[band] = power_to_db(fast);
        microphone.rise_db[band] = is_first ? 0 : level_db - before_db;
        float& peak_db = microphone.peak_db[band];
        peak_db = is_first ? level_db : std::max(level_db, peak_db - peak_fall_db_per_s * hop_s_);
        float& top_db = microphone.top_db[band];
        top_db = is_first ? level_db : std::max(level_db, top_db - top_fall_db_per_s * hop_s_);
        float& noise_db = microphone.noise_db[band];
        if (is_settled) noise_db = std::min(before_db, noise_db + noise_rise_db_per_s * hop_s_);
        microphone.sounding |= microphone.above_noise_db(band) > sounding_db;
        if (band_edges_hz[band + 1] < highest_vowel_hz && before_db - noise_db > sounding_db)
            microphone.voiceless_s = 0;
    }
}

void Talkers::learn_likeness(std::size_t first, std::size_t second) {
    const Microphone& a = microphones_[first];
    const Microphone& b = microphones_[second];
    if (!a.present || !b.present || !(a.sounding || b.sounding)) return;
    Likeness& sums = pair(first, second).likeness;
    const float kept = 1 - hop_s_ / likeness_memory_s;
    sums = {kept * sums.cross, kept * sums.first, kept * sums.second};
    for (std::size_t band = 0; band < voice_band_count; ++band) {
        // The offset takes out that a level lies below its own mean more often than above.
        const float x = std::clamp(a.rise_db[band] + 1, -5.F, 5.F);
        const float y = std::clamp(b.rise_db[band] + 1, -5.F, 5.F);
        sums = {sums.cross + x * y, sums.first + x * x, sums.second + y * y};
    }
    // They are taken to share sound, and to hear echoes, until a second or so has shown otherwise.
    const float doubt = 15 / hop_s_;
    const float most = std::sqrt(sums.first * sums.second);
    for (Pair* both : {&pair(first, second), &pair(second, first)}) {
        both->shares_sound = a.is_adrift() || b.is_adrift() || sums.cross + doubt > shared_correlation * (most + doubt);
        both->is_dry = sums.cross > dry_correlation * (most + doubt / 10);
    }
}

void Talkers::learn_tails(std::size_t first, std::size_t second) {
    const Microphone& a = microphones_[first];
    const Microphone& b = microphones_[second];
    if (!a.sounding || !b.sounding) return;
    for (std::size_t band = 0; band < voice_band_count; ++band) {
        const float weight = std::min(1.F, ((a.dip_db(band) + b.dip_db(band)) / 2 - tail_dip_db) / 5);
        if (weight <= 0 || std::min(a.above_noise_db(band), b.above_noise_db(band)) < 6) continue;
        const float difference_db = a.level_db[band] - b.level_db[band];
        if (leader_ != second) pair(first, second).tail_db[band].add(difference_db, tail_memory_s / hop_s_, weight);
        if (leader_ != first) pair(second, first).tail_db[band].add(-difference_db, tail_memory_s / hop_s_, weight);
    }
}

/// Compares the leader with each of the others in turn, during their first seconds of sound and while a finding stands.
void Talkers::look_for_closer() {
    since_look_s_ += hop_s_;
    if (since_look_s_ < look_every_s || !leader_) return;
    auto& [first, second] = looked_at_;
    if (!found_closer_) {
        looked_at_ = {*leader_, (second + 1) % microphones_.size()};
        if (!spend_look(first, second)) return;
    }
    since_look_s_ = 0;
    const auto closer = precedence_.closer_of(first, second);
    agreeing_looks_ = closer == found_closer_ && closer ? agreeing_looks_ + 1 : 1;
    found_closer_ = closer;
    if (agreeing_looks_ < looks_to_believe) return;
    favour(*closer, first + second - *closer);
    found_closer_.reset();
}

bool Talkers::spend_look(std::size_t leader, std::size_t other) {
    const Microphone& a = microphones_[leader];
    const Microphone& b = microphones_[other];
    if (leader == other || !a.present || !b.present || !(a.sounding || b.sounding)) return false;
    Pair& both = pair(leader, other);
    if (both.looks_left == 0 || (is_closer(leader, other) && is_closer(other, leader))) return false;
    if (--both.looks_left == 0 && std::exchange(both.louder_db, std::nullopt))
        both.advantage_db = as_guess(both.advantage_db);
    return true;
}

RunningMean Talkers::as_guess(const RunningMean& advantage_db) const {
    return {std::min(advantage_db.value, guessed_db),
            advantage_db.value > 0 ? std::min(advantage_db.count, guessed_s / hop_s_) : 0};
}

void Talkers::favour(std::size_t source, std::size_t other) {
    Pair& ours = pair(source, other);
    Pair& theirs = pair(other, source);
    ours.looks_left = looks_to_confirm;
    const bool is_news = !ours.louder_db;
    if (is_news) ours.louder_db.emplace().fill(-silence_db);
    for (std::size_t band = 0; band < voice_band_count; ++band) {
        float& louder_db = (*ours.louder_db)[band];
        louder_db = std::min(louder_db, microphones_[source].top_db[band] - microphones_[other].top_db[band]);
    }
    if (!is_news) return;
    theirs.louder_db.reset();
    ours.advantage_db = {std::max(ours.advantage_db.value, guessed_db),
                         std::max(ours.advantage_db.count, guessed_s / hop_s_)};
    theirs.advantage_db = {};
    if (leader_ == other) microphones_[other].quiet_s = long_ago_s;
    leader_ = source;
}

/// Onsets that do not coincide cannot be compared. The one found further must outdo its loudest bleed of late.
float Talkers::unaligned_advantage_db(std::size_t source, std::size_t other, std::size_t band) {
    const Microphone& own = microphones_[source];
    const Microphone& rival = microphones_[other];
    if (const auto& louder_db = pair(source, other).louder_db)
        return own.top_db[band] - rival.top_db[band] - (*louder_db)[band] + guessed_db;
    if (const auto& louder_db = pair(other, source).louder_db)
        return own.peak_db[band] - rival.top_db[band] + (*louder_db)[band];
    // With nothing else to go by, it must be both louder and further above its noise.
    return std::min(own.peak_db[band] - rival.peak_db[band],
                    own.peak_above_noise_db(band) - rival.peak_above_noise_db(band));
}

float Talkers::advantage_db(std::size_t source, std::size_t other, std::size_t band, float difference_db) {
    // Some of a talker's advantage lasts into their tails. Where both have spoken, that cancels.
    const RunningMean& ours = pair(source, other).tail_db[band];
    const RunningMean& theirs = pair(other, source).tail_db[band];
    const auto trust = [&](const RunningMean& mean) { return mean.count / (mean.count + 0.01F / hop_s_); };
    const float total = trust(ours) + trust(theirs);
    const float by_gain = difference_db - (trust(ours) * ours.value - trust(theirs) * theirs.value) / (total + 1e-6F);
    // Until they have shared a few tails, all that counts is that one hears what the other does not.
    const auto alone_db = [band](const Microphone& one, const Microphone& rival) {
        const bool is_deaf = rival.peak_above_noise_db(band) < sounding_db;
        return is_deaf ? std::max(0.F, one.above_noise_db(band) - sounding_db - 3) : 0;
    };
    const float by_noise =
        alone_db(microphones_[source], microphones_[other]) - alone_db(microphones_[other], microphones_[source]);
    // A room with no echo tells nothing until a second talker has spoken, so a tie goes to the one with less noise.
    const float cleaner_db = difference_db - microphones_[source].noise_db[band] + microphones_[other].noise_db[band];
    const float tie_db = (pair(source, other).is_dry ? 4 : 1) * std::clamp(0.15F * cleaner_db, -1.5F, 1.5F);
    const float head_start_db = pair(source, other).louder_db   ? favour_db
                                : pair(other, source).louder_db ? -favour_db
                                                                : 0;
    return std::clamp(std::lerp(by_noise, by_gain, std::min(1.F, total)) + tie_db + head_start_db, -most_advantage_db,
                      most_advantage_db);
}

Talkers::Standing Talkers::compare(std::size_t source) {
    const Microphone& own = microphones_[source];
    if (!own.sounding) return {};
    VoiceBands<bool> won{};
    for (std::size_t band = 0; band < voice_band_count; ++band) won[band] = own.is_fresh(band);
    Standing standing{.fresh_bands = static_cast<int>(std::ranges::count(won, true)), .evidence = most_advantage_db};
    if (standing.fresh_bands == 0) return {};

    for (std::size_t other = 0; other < microphones_.size(); ++other) {
        const Microphone& rival = microphones_[other];
        if (other == source || !rival.present || !pair(source, other).shares_sound) continue;
        ++standing.rivals;
        const bool is_adrift = own.is_adrift() || rival.is_adrift();
        // The further below the rival's talker leaves it, the less it needs to show a talker of its own.
        const Pair& theirs = pair(other, source);
        const float needed_db =
            8 - (is_adrift ? (theirs.louder_db ? favour_db : 0) : 0.7F * std::max(0.F, theirs.advantage_db.value));
        float sum_db = 0;
        float weights = 0;
        for (std::size_t band = 0; band < voice_band_count; ++band) {
            const float peaks_db = own.peak_db[band] - rival.peak_db[band];
            const float plain_db = is_adrift ? unaligned_advantage_db(source, other, band) : 0;
            won[band] = won[band] && (is_adrift ? plain_db : advantage_db(source, other, band, peaks_db)) > needed_db;
            // Both choose the moment, or whichever happened to be high would seem to have an advantage.
            const float weight =
                std::min(1.F, (own.rise_db[band] + rival.rise_db[band]) / 10 - 0.2F) / voice_band_count;
            if (weight <= 0 || std::max(own.above_noise_db(band), rival.above_noise_db(band)) < sounding_db) continue;
            const float onset_db = own.level_db[band] - rival.level_db[band];
            sum_db += weight * (is_adrift ? plain_db : advantage_db(source, other, band, onset_db));
            weights += weight;
        }
        standing.evidence = std::min(standing.evidence, sum_db - chance_db * weights);
        if (leader_ == source && weights > 0)
            pair(source, other).advantage_db.add(sum_db / weights, advantage_memory_s / hop_s_, weights);
        if (is_closer(source, other)) pair(other, source).louder_db.reset();
    }
    standing.bands_won = static_cast<int>(std::ranges::count(won, true));
    return standing;
}

void Talkers::decide() {
    std::optional<std::size_t> challenger;
    for (std::size_t source = 0; source < microphones_.size(); ++source) {
        Microphone& microphone = microphones_[source];
        const Standing standing = compare(source);
        microphone.evidence += standing.evidence * hop_s_;
        microphone.evidence = leader_ == source ? 0 : std::max(0.F, microphone.evidence);
        const bool leads_on = leader_ == source && standing.fresh_bands >= 2 && standing.evidence > -1;
        const int bands_needed = standing.rivals == 0 ? 2 : has_talker(source) ? 1 : 3;
        const bool joins_in = standing.bands_won >= bands_needed;
        microphone.quiet_s = leads_on || joins_in ? 0 : microphone.quiet_s + hop_s_;
        if (microphone.present && (!challenger || microphone.evidence > microphones_[*challenger].evidence)) {
            challenger = source;
        }
    }
    if (!challenger) return;
    if (!leader_ || !microphones_[*leader_].present || microphones_[*challenger].evidence > evidence_to_lead) {
        // If the new leader has only just come back, the old one was standing in and had no talker of its own.
        if (leader_ && microphones_[*challenger].present_s < 0.5F) microphones_[*leader_].quiet_s = long_ago_s;
        leader_ = challenger;
    }
}

}  // namespace fieldloom::audio::dsp
