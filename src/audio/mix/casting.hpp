#pragma once

#include <map>
#include <span>
#include <vector>

#include "fieldloom/audio/mix/hearing.hpp"

namespace fieldloom::audio {

struct MixSource {
    Hearing hearing;
    bool on_camera = false;  ///< It loses a close contest.
    bool relayed = false;    ///< A call: it repeats other sources, up to half a second early or late.
};

/// The microphones that are each the closest to some talker. The others add only echo.
struct Cast {
    std::vector<std::size_t> microphones;  ///< Rising indices of sources.
    /// `bleed[i][j]`: the power in member i over that in member j, while the talker of j speaks. 0 where i is j.
    std::vector<std::vector<VoiceBands<float>>> bleed;
};

/// Chooses casts, without knowing the microphones' gains.
///
/// A member must show two things at once, often enough: that it is the clearest, and that it has grown louder against
/// every other member than it is while that one is the clearest. Chance gives a spare microphone one or the other.
class Casting {
public:
    /// The hearings must be settled, and outlive this object.
    explicit Casting(std::span<const MixSource> sources);

    /// The cast among `available`, which are rising indices. It lives as long as this object.
    const Cast& choose(const std::vector<std::size_t>& available);

private:
    /// The second of sound that ends with a beat.
    struct Beat {
        float level_db = silence_db;
        float clarity = 0;
        bool working = false;
        bool heard = false;
        bool spoken = false;
    };

    struct Record {
        int first_beat = 0;
        std::vector<Beat> beats;
        int working_ticks = 0;
        float handicap_db = 0;
        float top_db = 0;  ///< The level of its loudest speech.

        const Beat& at(int beat) const { return beats[beat - first_beat]; }
    };

    /// How a set of microphones did, in the beats when all were working.
    struct Trial {
        std::vector<std::size_t> members;
        int beats_heard = 0;
        std::vector<int> wins;     ///< For each member: beats in which it was the clearest.
        std::vector<bool> needed;  ///< For each member: it has a talker of its own.
        std::vector<bool> likely;  ///< It would have, but that another shares out its wins.
    };

    const Trial& trial(const std::vector<std::size_t>& members);
    /// The position of the member that seems closest to the sound, or the number of members if none heard any.
    std::size_t winner(const std::vector<std::size_t>& members, int beat) const;
    std::vector<std::vector<int>> beats_won(const std::vector<std::size_t>& members) const;
    /// The position of the member to let go first, or the number of members if all are needed.
    std::size_t spare_member(const Trial& trial) const;

    Cast measure_bleed(const std::vector<std::size_t>& members) const;

    std::span<const MixSource> sources_;
    std::vector<Record> records_;
    int most_beats_heard_ = 0;
    std::map<std::vector<std::size_t>, Trial> trials_;
    std::map<std::vector<std::size_t>, Cast> casts_;
};

}  // namespace fieldloom::audio
