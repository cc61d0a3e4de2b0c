#pragma once

#include "fieldloom/audio/resampler.hpp"
#include "fieldloom/bus/catalogue.hpp"

namespace fieldloom::obs {

/// The part of the bus's sound that fills one block of the consumer's.
struct Stretch {
    double position = 0;  ///< In the bus's frames.
    double step = 1;      ///< Of those, for each of the consumer's.
    bool fades_in = false;
    bool fades_out = false;
};

/// The one read position of all sounds of a bus, which keeps them aligned with each other to the sample. It follows the
/// bus's clock by its speed alone, and jumps only when that clock does, between two fades.
class Playhead {
public:
    Playhead(double bus_rate, double own_rate) : bus_rate_(bus_rate), own_rate_(own_rate) {}

    /// For the block that is to be heard with the pictures due from `start_s` on.
    Stretch advance(const bus::ClockLine& clock, double start_s, std::size_t frames);

    std::uint64_t jumps() const { return jumps_; }

private:
    double bus_rate_;
    double own_rate_;
    std::optional<double> position_;
    std::uint64_t jumps_ = 0;
};

/// Plays one sound, and fades where it has a gap. It allocates only for its first block.
class Voice {
public:
    /// Frames of a block. Those from before the sound began are neither.
    struct Counts {
        std::size_t played = 0;
        std::size_t late = 0;  ///< They had not been published yet.
    };

    /// `outputs` are the consumer's channels, left and right first; the sound is added to them.
    /// A bed keeps its four channels if there is room, and is folded to stereo if not.
    Counts play(const bus::Catalogue& catalogue, std::size_t sound, const audio::Resampler& resampler,
                const Stretch& stretch, std::span<float* const> outputs, std::size_t frames);

private:
    std::vector<float> window_;
    std::vector<float> resampled_;
    bool was_whole_ = false;
};

}  // namespace fieldloom::obs
