#pragma once

#include <optional>
#include <span>
#include <vector>

namespace fieldloom::audio {

/// When each sudden sound begins, from the first sample. Good to 1 ms.
std::vector<double> find_clicks(std::span<const float> samples, int sample_rate);

/// How bright one picture is, from 0 to 1.
struct Glimpse {
    double time_s = 0;
    float brightness = 0;
};

struct FlashLatency {
    double latency_s = 0;  ///< By which flashes are stamped later than their clicks.
    double sigma_s = 0;
    std::vector<double> clicks_s;  ///< Those that had a flash.
};

/// Pairs flashes with clicks up to a second away, by the latency that most pairs agree on. A flash began somewhere
/// between two pictures, so the doubt is a frame's, shared among the flashes. Empty unless three pairs agree.
std::optional<FlashLatency> measure_flash_latency(std::span<const Glimpse> glimpses, std::span<const double> clicks_s);

}  // namespace fieldloom::audio
