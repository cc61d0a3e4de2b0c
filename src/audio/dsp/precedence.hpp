#pragma once

#include <optional>
#include <span>
#include <vector>

#include "fieldloom/audio/dsp/step.hpp"
#include "fieldloom/audio/fft.hpp"

namespace fieldloom::audio::dsp {

/// Tells from half a second of sound which of two microphones is close to it while the other hears mostly echoes.
///
/// Their cross-correlation with the phase transform (Knapp and Carter, 1976) is then like the room's response: it
/// trails off on one side of its peak only. That holds for any gains and colouring, and needs no alignment.
class Precedence {
public:
    Precedence(int sample_rate, std::size_t sources);

    void listen(std::span<const Step> sources) noexcept;
    /// Empty if neither is clearly so, or they are over a quarter of a second apart. Takes some 0.2 ms.
    /// It can be wrong while the further one has heard only the first 40 ms of a sound.
    std::optional<std::size_t> closer_of(std::size_t first, std::size_t second) noexcept;

private:
    void transform(std::size_t source);

    std::size_t stride_;  ///< So many samples are summed into one.
    double rate_;         ///< Of those sums.
    std::vector<std::vector<float>> rings_;
    std::size_t oldest_ = 0;
    RealFft fft_;
    std::span<const float> fade_in_;
    std::vector<Complex> first_bins_;
};

}  // namespace fieldloom::audio::dsp
