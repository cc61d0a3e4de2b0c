#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

/// Calls are birdsong between 2 and 9.5 kHz, one in each slot of 0.7 s on the loudspeaker's own clock. Each spells
/// its slot's number, so any one of them tells the time. A key keeps one room's calls from being read as another's.
namespace fieldloom::audio {

/// Makes calls at one sample rate. Immutable; only building it allocates.
class CallSong {
public:
    /// The rate is a multiple of 100 Hz. `level_db` is the calls' peak against full scale.
    CallSong(std::uint32_t key, int sample_rate, double level_db);

    int sample_rate() const { return sample_rate_; }

    /// Adds the song from `first_frame` on to `out`: the calls that begin from `from_s` on, faded out by `until_s`.
    void add(std::int64_t first_frame, double from_s, double until_s, std::span<float> out) const noexcept;

private:
    std::uint32_t key_;
    int sample_rate_;
    std::vector<std::vector<float>> notes_;
};

/// When to call, on the loudspeaker's clock. The timekeeper writes it and the player reads it.
struct CallTurn {
    std::atomic<double> from_s = 0;
    std::atomic<double> until_s = 0;
};

/// Feeds a loudspeaker. render() is safe on a real-time thread.
struct CallPlayer {
    CallSong song;
    const CallTurn* turn;

    /// `first_frame` is the loudspeaker's own count, the same that Timekeeper::add() is given.
    void render(std::int64_t first_frame, std::span<float> mono) const noexcept;
};

/// One call as a device heard it. A node or a phone can report this; it is evidence, never a clock.
struct HeardCall {
    double heard_s = 0;       ///< When its first arrival began, from the first sample given.
    double call_s = 0;        ///< When it began on the loudspeaker's clock, which the code tells for 8.4 days.
    double significance = 0;  ///< Standard deviations above chance.
};

/// Every whole call in a few seconds of sound, in order. Any 2 s hold two. It needs nothing but the key.
std::vector<HeardCall> decode_calls(std::span<const float> mono, int sample_rate, std::uint32_t key);

}  // namespace fieldloom::audio
