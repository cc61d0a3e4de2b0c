#pragma once

#include <optional>
#include <span>
#include <vector>

#include "fieldloom/audio/live/first_arrival.hpp"
#include "fieldloom/audio/live/recent_sound.hpp"
#include "fieldloom/audio/sync/frame_comparer.hpp"

namespace fieldloom::audio {

/// The response of a room from the loudspeaker to each microphone of a source, 0.34 s long, learnt from the calls. It
/// is recursive least squares with the normal matrix taken as diagonal in frequency. Each band of each block counts by
/// the inverse of what is left unexplained in it, so speech over the calls hardly disturbs it. Each `clock` has the
/// microphone as A and the loudspeaker as B.
class CallPath {
public:
    static constexpr std::int64_t longest_block = 24576;

    CallPath(const RecentSound& heard, const Signal& played);

    /// From the microphone's samples between two places on its track, of which only the last block counts.
    void learn(const Lock& clock, std::int64_t first, std::int64_t end);
    /// What that one of RecentSound::ears() hears of the calls from `first` on, for at most a block.
    void predict(const Lock& clock, std::size_t ear, std::int64_t first, std::span<float> samples);
    /// By which the direct sound comes later than the clock says.
    std::optional<Arrival> direct_sound() const;

private:
    static constexpr std::int64_t size = 32768;
    static constexpr std::int64_t taps = size - longest_block;
    static constexpr std::size_t bins = size / 2 + 1;

    struct Ear {
        const Signal* heard;
        std::vector<Complex> response = std::vector<Complex>(bins);
        std::vector<float> information = std::vector<float>(bins);
    };

    void transform_played(const Lock& clock, std::int64_t first);
    std::span<float> convolve(const Ear& ear);
    void learn(Ear& ear, std::int64_t count, std::int64_t end, std::span<const float> played, float least_played);

    std::vector<Ear> ears_;
    const Signal* played_;
    RealFft fft_{size};
    std::vector<float> samples_;
    std::vector<Complex> played_bins_ = std::vector<Complex>(bins);
    int blocks_ = 0;
};

}  // namespace fieldloom::audio
