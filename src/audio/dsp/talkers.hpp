#pragma once

#include <optional>
#include <span>
#include <vector>

#include "fieldloom/audio/dsp/precedence.hpp"
#include "fieldloom/audio/mix/hearing.hpp"

namespace fieldloom::audio::dsp {

/// Tells, as the sound comes, whose microphone it belongs to.
///
/// Gains are unknown, so the loudest microphone need not be the closest. But the echo that follows a syllable is
/// about equally strong all over a room, so the difference between two microphones in such tails tells of their gains.
/// What one has beyond that as a sound begins, before the room answers, is its *advantage* from being closer.
/// That takes some seconds, and until a second talker has spoken it is too small, so Precedence gives a head start.
class Talkers {
public:
    /// Only the sources that are marked take part.
    Talkers(int sample_rate, const std::vector<bool>& is_microphone);

    void listen(std::span<const Step> sources) noexcept;
    /// Says whether a source is aligned with the rest, as all are at first. True if it has only now become so.
    bool set_locked(std::size_t source, bool is_locked) noexcept;

    /// The microphone closest to whoever spoke last; before that, any that works.
    std::optional<std::size_t> leader() const { return leader_; }
    /// Its own talker spoke within that time. The default bridges the gaps between words.
    bool is_talking(std::size_t source, float within_s = 0.3F) const { return microphones_[source].quiet_s < within_s; }
    /// Something stood out lately where vowels lie, which is below the calls.
    bool has_voice(std::size_t source) const { return microphones_[source].voiceless_s < 0.5F; }
    /// It has had no gap for about 10 ms.
    bool is_present(std::size_t source) const { return microphones_[source].present; }
    /// It may be a syllable early or late: until just after it locks, or until it has had enough sound to.
    bool is_adrift(std::size_t source) const { return microphones_[source].is_adrift(); }
    /// Whether `source` is known to be clearly closer to its talker than `other` is.
    bool is_closer(std::size_t source, std::size_t other) const;

private:
    static constexpr float long_ago_s = 1000;

    struct Microphone {
        bool takes_part = false;
        std::vector<float> frame;
        bool present = false;
        bool is_locked = true;
        float locked_s = long_ago_s;
        float unlocked_sound_s = 0;
        float present_s = 0;
        bool sounding = false;
        VoiceBands<float> power{};
        VoiceBands<float> slow_power{};
        VoiceBands<float> level_db{};
        VoiceBands<float> rise_db{};  ///< Over the last 30 ms.
        VoiceBands<float> peak_db{};  ///< Falls more slowly than an echo does.
        VoiceBands<float> top_db{};   ///< Falls more slowly still, and so bridges syllables.
        VoiceBands<float> noise_db{};
        float evidence = 0;  ///< That it should lead: its advantage, summed over recent frames.
        float quiet_s = long_ago_s;
        float voiceless_s = long_ago_s;

        float dip_db(std::size_t band) const { return peak_db[band] - level_db[band]; }
        float above_noise_db(std::size_t band) const { return level_db[band] - noise_db[band]; }
        float peak_above_noise_db(std::size_t band) const { return peak_db[band] - noise_db[band]; }
        bool is_adrift() const { return is_locked ? locked_s < 0.5F : unlocked_sound_s < 5; }
        bool is_fresh(std::size_t band) const;
    };

    /// Sums of products of two microphones' rises, which go together only if they hear the same sounds.
    struct Likeness {
        float cross = 0;
        float first = 0;
        float second = 0;
    };

    /// Of one microphone against another.
    struct Pair {
        VoiceBands<RunningMean> tail_db;  ///< Unless the other leads.
        RunningMean advantage_db;         ///< While the one leads.
        Likeness likeness;
        bool shares_sound = true;  ///< Not so for a remote guest, who is nobody's rival.
        bool is_dry = false;       ///< They hear next to no echo.
        int looks_left = 100;      ///< By Precedence, while the one leads.
        /// Precedence found the one closer, when it was at least this much louder, and the other has shown no talker
        /// since.
        std::optional<VoiceBands<float>> louder_db;
    };

    struct Standing {
        int fresh_bands = 0;
        int rivals = 0;
        int bands_won = 0;   ///< Those in which it clearly beats every other.
        float evidence = 0;  ///< Against its strongest rival.
    };

    Pair& pair(std::size_t first, std::size_t second) { return pairs_[first * microphones_.size() + second]; }
    void measure(Microphone& microphone);
    void learn_likeness(std::size_t first, std::size_t second);
    void learn_tails(std::size_t first, std::size_t second);
    void look_for_closer();
    bool spend_look(std::size_t leader, std::size_t other);
    RunningMean as_guess(const RunningMean& advantage_db) const;
    void favour(std::size_t source, std::size_t other);
    float unaligned_advantage_db(std::size_t source, std::size_t other, std::size_t band);
    float advantage_db(std::size_t source, std::size_t other, std::size_t band, float difference_db);
    Standing compare(std::size_t source);
    bool has_talker(std::size_t source) const;
    void decide();

    std::size_t hop_;
    float hop_s_;
    RealFft fft_;
    std::span<const float> window_;
    std::array<std::size_t, voice_band_count + 1> band_edges_{};
    std::size_t filled_ = 0;
    std::vector<Microphone> microphones_;
    std::vector<Pair> pairs_;
    std::optional<std::size_t> leader_;
    Precedence precedence_;
    float since_look_s_ = 0;
    std::array<std::size_t, 2> looked_at_{};
    std::optional<std::size_t> found_closer_;  ///< Of those two.
    int agreeing_looks_ = 0;
};

}  // namespace fieldloom::audio::dsp
