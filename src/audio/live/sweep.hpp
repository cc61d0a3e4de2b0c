#pragma once

#include <optional>
#include <span>
#include <vector>

#include "fieldloom/audio/calibration.hpp"

namespace fieldloom::audio {

/// Six exponential sweeps from 30 Hz to 20 kHz, a second apart (Farina, 2000). Their repeats tell drift from delay
/// and noise from sound.
struct Sweeps {
    static constexpr int count = 6;

    /// `level_db` is the peak against full scale.
    Sweeps(int sample_rate, double level_db);

    int sample_rate;
    std::vector<float> samples;
};

struct MeasuredPath {
    /// The direct sound of this moment of the sweeps, near their middle, came at that moment of the recording.
    double played_s = 0;
    double heard_s = 0;
    double sigma_s = 0;
    double drift_ppm = 0;  ///< Positive when the recorder runs faster than the player.
    bool inverted = false;
    std::vector<ResponsePoint> response;
    std::vector<FrequencyBand> usable_bands;

    static constexpr double impulse_lead_s = 0.005;
    /// 50 ms of the impulse response at the sweeps' rate, from a little before the direct sound.
    std::vector<float> impulse;
};

/// Empty if the recording does not hold the sweeps.
std::optional<MeasuredPath> measure_path(const Sweeps& sweeps, std::span<const float> heard, int heard_rate);

}  // namespace fieldloom::audio
