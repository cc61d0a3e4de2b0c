#pragma once

#include <optional>
#include <span>
#include <vector>

#include "fieldloom/audio/fft.hpp"

namespace fieldloom::audio {

/// The analytic signal with that half spectrum, whose magnitude is the envelope. It is not scaled.
std::vector<Complex> analytic_signal(std::span<const Complex> spectrum);

/// The earliest peak of the envelope that may be the direct sound of the one at `tallest`: at most `reach` samples
/// before it, a fifth as high or more, and above `floor`.
std::size_t earliest_peak(std::span<const Complex> response, std::size_t tallest, std::size_t reach, float floor,
                          double sample_rate);

struct Arrival {
    double delay_s = 0;
    double sigma_s = 0;
    bool inverted = false;
};

/// Finds the direct sound in the response to a known signal, where it is simply the first to arrive, however loud
/// the echoes. `spectrum` should fade smoothly to nothing at its edges. Empty if nothing stands out from the noise.
std::optional<Arrival> find_first_arrival(std::span<const Complex> spectrum, double sample_rate);

}  // namespace fieldloom::audio
