#pragma once

#include <span>
#include <vector>

#include "fieldloom/audio/dsp/bleed.hpp"
#include "fieldloom/audio/dsp/talkers.hpp"

namespace fieldloom::audio::dsp {

/// Takes each talker out of the microphones that are further from them than their own.
///
/// While one speaks alone, it learns the paths from their microphone to the others. It subtracts what those predict,
/// echoes included, also when several speak, and a Wiener filter lowers what is left. Until a path is learnt, the
/// microphone at its end is turned down as a whole. One into which nobody bleeds at the moment passes unchanged.
class Separator {
public:
    /// `members` are the sources that take part. The others, up to `sources`, are only delayed.
    Separator(int sample_rate, std::size_t sources, const std::vector<std::size_t>& members);

    static std::size_t latency(int sample_rate);

    /// In place. `talkers` must have heard these steps.
    void process(std::span<Step> sources, const Talkers& talkers) noexcept;

    /// That source has moved in time, so no path from it or to it holds.
    void forget(std::size_t source) noexcept;

private:
    struct Member {
        std::size_t source = 0;
        std::vector<Spectrum> frames;  ///< As they came: the newest first, and the one being cleaned last.
        Voice voice;
        std::vector<Path> paths;  ///< From this one to each member.
        std::vector<float> kept_power;
        std::vector<float> change;  ///< What to add to the delayed input, gathered from overlapping frames.
        int whole_frames = 0;       ///< Since its last gap.
    };

    void analyse(Member& member, const Talkers& talkers);
    Member* find_soloist(const Talkers& talkers);
    bool predict(std::size_t index, const Talkers& talkers);
    void clean(std::size_t index, Member* soloist, const Talkers& talkers);
    bool has_only_unknown_bleed(std::size_t index, const Talkers& talkers) const;
    void suppress(Member& member, bool is_talking, float highest_gain);

    std::size_t hop_;
    RealFft fft_;
    std::vector<float> analysis_window_;
    std::vector<float> synthesis_window_;
    std::vector<std::vector<float>> delayed_;  ///< For each source: the latency's worth, then the hop being filled.
    std::size_t filled_ = 0;
    std::vector<Member> members_;
    Spectrum cleaned_;
    Spectrum error_;
    std::vector<float> residue_;
};

}  // namespace fieldloom::audio::dsp
