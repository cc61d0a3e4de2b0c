#include "fieldloom/audio/dsp/talkers.hpp"

namespace fieldloom::audio::dsp {
namespace {

constexpr float peak_fall_db_per_s = 70;
constexpr float noise_rise_db_per_s = 3;
constexpr float sounding_db = 9;  ///< Above the noise.
constexpr float tail_dip_db = 7;
constexpr float gain_memory_s = 3;  ///< Of tails, which are about a tenth of speech.
constexpr float advantage_memory_s = 5;
/// An advantage of this much is no accident of the room.
constexpr float clear_db = 3;
constexpr float most_advantage_db = 15;
/// In decibels times seconds: 20 ms of the greatest advantage, or a second of a slight one.
constexpr float evidence_to_lead = 0.3F;
constexpr float hold_s = 0.3F;

}  // namespace

bool Talkers::Microphone::is_fresh(std::size_t band) const {
    return dip_db(band) < 2 && above_noise_db(band) > sounding_db;
}

Talkers::Talkers(int sample_rate, const std::vector<bool>& is_microphone)
    : hop_(hop_near(0.005, sample_rate)),
      hop_s_(static_cast<float>(hop_) / sample_rate),
      fft_(2 * hop_),
      window_(hann_window(2 * hop_)),
      pairs_(is_microphone.size() * is_microphone.size()) {
    for (std::size_t edge = 0; edge < band_edges_.size(); ++edge) {
        band_edges_[edge] = std::min<std::size_t>(hop_, std::lround(band_edges_hz[edge] * 2 * hop_s_));
    }
    for (const bool takes_part : is_microphone) {
        microphones_.push_back({.takes_part = takes_part, .frame = std::vector<float>(2 * hop_)});
    }
}

bool Talkers::is_closer(std::size_t source, std::size_t other) const {
    const RunningMean& usual = pairs_[source * microphones_.size() + other].usual_advantage_db;
    // What has been seen only briefly must be all the clearer.
    return (usual.value - clear_db) * usual.count * hop_s_ > 0.5F;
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
    filled_ = (filled_ + step_size) % hop_;
    if (filled_ != 0) return;
    for (Microphone& microphone : microphones_) {
        if (microphone.takes_part) measure(microphone);
    }
    for (std::size_t first = 0; first < microphones_.size(); ++first) {
        for (std::size_t second = 0; second < first; ++second) learn_gains(first, second);
    }
    decide();
}

void Talkers::measure(Microphone& microphone) {
    std::vector<float>& frame = microphone.frame;
    microphone.present = std::search_n(frame.begin(), frame.end(), step_size, 0.F) == frame.end();
    apply_window(frame, window_, fft_.samples());
    std::shift_left(frame.begin(), frame.end(), static_cast<std::ptrdiff_t>(hop_));
    microphone.sounding = false;
    if (!microphone.present) return;

    fft_.forward();
    const bool is_first = microphone.heard_frames == 0;
    const bool is_settling = microphone.heard_frames * hop_s_ < 0.05F;
    microphone.heard_frames += is_settling ? 1 : 0;
    for (std::size_t band = 0; band < band_count; ++band) {
        float power = 1e-12F;
        for (std::size_t bin = band_edges_[band]; bin < band_edges_[band + 1]; ++bin)
            power += std::norm(fft_.bins()[bin]);
        float& fast = microphone.power[band];
        float& slow = microphone.slow_power[band];
        fast += (power - fast) * (is_first ? 1 : 0.4F);
        slow += (power - slow) * (is_settling ? 1.F / microphone.heard_frames : hop_s_ / 0.03F);
        const float level_db = microphone.level_db[band] = power_to_db(fast);
        float& peak_db = microphone.peak_db[band];
        peak_db = is_first ? level_db : std::max(level_db, peak_db - peak_fall_db_per_s * hop_s_);
        float& noise_db = microphone.noise_db[band];
        noise_db = std::min(power_to_db(slow), is_settling ? -silence_db : noise_db + noise_rise_db_per_s * hop_s_);
        microphone.sounding |= microphone.above_noise_db(band) > sounding_db;
    }
}

void Talkers::learn_gains(std::size_t first, std::size_t second) {
    const Microphone& a = microphones_[first];
    const Microphone& b = microphones_[second];
    if (!a.sounding || !b.sounding) return;
    for (std::size_t band = 0; band < band_count; ++band) {
        if (a.dip_db(band) + b.dip_db(band) < 2 * tail_dip_db) continue;
        if (std::min(a.above_noise_db(band), b.above_noise_db(band)) < 6) continue;
        RunningMean& gain_db = pair(first, second).gain_db[band];
        gain_db.add(a.level_db[band] - b.level_db[band], gain_memory_s / hop_s_);
        pair(second, first).gain_db[band] = {-gain_db.value, gain_db.count};
    }
}

Talkers::Standing Talkers::compare(std::size_t source) {
    const Microphone& own = microphones_[source];
    Standing standing{.advantage_db = most_advantage_db};
    Bands<bool> won{};
    for (std::size_t band = 0; band < band_count; ++band) won[band] = own.sounding && own.is_fresh(band);
    const Bands<bool> fresh = won;
    standing.fresh_bands = static_cast<int>(std::ranges::count(fresh, true));
    if (standing.fresh_bands < 2) return {};

    for (std::size_t other = 0; other < microphones_.size(); ++other) {
        const Microphone& rival = microphones_[other];
        if (other == source || !rival.present) continue;
        Pair& both = pair(source, other);
        float sum_db = 0;
        for (std::size_t band = 0; band < band_count; ++band) {
            if (!fresh[band]) continue;
            const RunningMean& gain_db = both.gain_db[band];
            const float rival_db = rival.peak_db[band] - rival.noise_db[band];
            // Until they have shared a few tails, all that counts is that the rival hears next to nothing.
            const float trust = gain_db.count / (gain_db.count + 0.03F / hop_s_);
            const float by_gain = own.peak_db[band] - rival.peak_db[band] - gain_db.value;
            const float by_noise = rival_db < sounding_db ? own.above_noise_db(band) - sounding_db - 3 : 0;
            const float advantage_db =
                std::clamp(std::lerp(std::max(0.F, by_noise), by_gain, trust), -most_advantage_db, most_advantage_db);
            won[band] = won[band] && advantage_db > 5;
            sum_db += advantage_db;
        }
        const float mean_db = sum_db / standing.fresh_bands;
        standing.advantage_db = std::min(standing.advantage_db, mean_db);
        if (leader_ == source) both.usual_advantage_db.add(mean_db, advantage_memory_s / hop_s_);
    }
    standing.bands_won = static_cast<int>(std::ranges::count(won, true));
    return standing;
}

void Talkers::decide() {
    const auto hold = static_cast<int>(hold_s / hop_s_);
    std::optional<std::size_t> challenger;
    for (std::size_t source = 0; source < microphones_.size(); ++source) {
        Microphone& microphone = microphones_[source];
        const Standing standing = compare(source);
        microphone.evidence += (standing.advantage_db - 1) * hop_s_;
        microphone.evidence = leader_ == source ? 0 : std::max(0.F, microphone.evidence);
        const bool leads_on = leader_ == source && standing.fresh_bands > 0 && standing.advantage_db > -clear_db;
        const bool joins_in = standing.bands_won >= 2 && has_talker(source);
        microphone.talking_for = leads_on || joins_in ? hold : std::max(0, microphone.talking_for - 1);
        if (microphone.present && (!challenger || microphone.evidence > microphones_[*challenger].evidence)) {
            challenger = source;
        }
    }
    if (!challenger) return;
    if (!leader_ || !microphones_[*leader_].present || microphones_[*challenger].evidence > evidence_to_lead) {
        leader_ = challenger;
    }
}

}  // namespace fieldloom::audio::dsp
