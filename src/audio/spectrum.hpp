#pragma once

#include <span>
#include <vector>

#include "fieldloom/audio/fft.hpp"

namespace fieldloom::audio {

/// Bands spaced evenly in log(frequency + 200 Hz): nearly linear among a voice's first harmonics, logarithmic above.
struct BandScale {
    int bands = 72;  ///< Two or more.
    double lowest_hz = 60;
    double highest_hz = 12000;

    /// Carries on past both ends.
    double centre_hz(double band) const;
};

/// Measures the power in each band over one step of time. One thread at a time; it allocates only when built.
class SpectrumAnalyser {
public:
    SpectrumAnalyser(const BandScale& scale, int sample_rate, double step_s);

    /// How many samples a measurement takes: the step and a margin on either side.
    std::size_t span() const { return window_.size() + (transforms_ - 1) * hop_; }

    /// Adds to each band its share of the mean square of `samples`, which are centred on the step. Bands above
    /// half the sample rate get nothing.
    void add_power(std::span<const float> samples, std::span<float> bands);

private:
    struct Band {
        std::size_t first_bin = 0;
        std::vector<float> weights;
    };

    std::span<const float> window_;
    std::size_t transforms_;
    std::size_t hop_;
    RealFft fft_;
    std::vector<float> bin_power_;
    std::vector<Band> bands_;
};

}  // namespace fieldloom::audio
