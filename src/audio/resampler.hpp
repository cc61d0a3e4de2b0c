#pragma once

#include <span>
#include <vector>

namespace fieldloom::audio {

/// Reads a signal between its samples with a Kaiser-windowed sinc. Immutable, so threads may share one.
class Resampler {
public:
    /// `zero_crossings` sets the quality: 64 is flat to 91% of the lower Nyquist rate, 32 to 82%; both reject
    /// 90 dB. `step` is roughly the input samples per output sample; above 1 the filter narrows to stop aliasing.
    Resampler(int zero_crossings, double step);

    /// How many samples must exist on each side of every position read.
    int reach() const { return taps_ / 2; }

    /// Sets `out[i]` to the signal at `position + i * step`, counted in samples of `in`.
    void read(std::span<const float> in, double position, double step, std::span<float> out) const;

private:
    int taps_;
    std::vector<float> table_;  ///< For each phase: its taps, then their change to the next phase.
};

}  // namespace fieldloom::audio
