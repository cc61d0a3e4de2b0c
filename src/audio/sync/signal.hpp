#pragma once

#include <cstdint>
#include <span>

namespace fieldloom::audio {

/// The rate at which devices are compared. Speech has little above 10 kHz that a distant microphone hears.
inline constexpr double analysis_rate = 24000;

/// One device's sound as the estimator reads it: mono, at the analysis rate, on the device's own clock.
/// A file offers all of itself; a live device need offer only its last few seconds. Any thread may read.
class Signal {
public:
    virtual ~Signal() = default;

    /// Gives silence for samples that do not exist.
    virtual void read(std::int64_t first, std::span<float> samples) const = 0;
    /// Whether anything stands out from the device's noise floor within `reach_s` of `time_s`.
    virtual bool has_sound(double time_s, double reach_s) const = 0;
};

/// Steady music stands out from its own floor only now and then, so frames this near to sound are compared too.
inline constexpr double near_sound_s = 1.5;

}  // namespace fieldloom::audio
