#pragma once

#include <optional>

#include "fieldloom/audio/sync/cross_spectrum.hpp"

namespace fieldloom::audio {

/// The transfer function of one path from device A to device B, summed over aligned frames.
struct Transfer {
    CrossSpectrum phase;
    Bins a_power{};
    Bins b_power{};

    void add(const CrossSpectrum& aligned, const CrossFrame& frame, const Bands& frame_weight);
    void add(const Transfer& other);

    /// The same with B's frequencies in place of A's, when B's clock runs fast by `rate`.
    Transfer on_clock_of_b(double rate) const;
    /// From B to A.
    Transfer reversed() const;
    /// From A to a third device, given the way to it from B on the same clock. What B alone heard of the room cancels.
    Transfer followed_by(const Transfer& next) const;
};

struct DirectSound {
    double delay_s = 0;  ///< By which B hears it later than the frames were aligned.
    double sigma_s = 0;
};

/// Finds the sound that came straight from the talker to both microphones, even where an echo is louder.
/// `leading_edge_s` is a rough, independent reading of the same delay, where the sound gave one.
DirectSound find_direct_sound(const Transfer& transfer, std::optional<double> leading_edge_s);

}  // namespace fieldloom::audio
