#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "fieldloom/audio/fft.hpp"

namespace fieldloom::audio {

/// When sounds begin, in a few bands. It survives rooms, codecs and gain control, and is small enough to search
/// hours of at once.
struct Outline {
    static constexpr std::size_t bands = 8;
    static constexpr double steps_per_second = 50;

    std::vector<std::array<std::int8_t, bands>> onsets;  ///< Each band's rise in level, with a mean of 0.
    std::vector<bool> sounding;                          ///< Whether the step stands out from the noise floor.
    bool narrowband = false;                             ///< Nothing above 8 kHz, as on a call.
};

/// Makes an outline from a signal at the analysis rate.
class OutlineBuilder {
public:
    void append(std::span<const float> samples);
    Outline finish() const;

private:
    void add_step(std::span<const float> frame);

    static constexpr std::size_t frame_size = 1024;
    RealFft fft_{frame_size};
    std::span<const float> window_ = hann_window(frame_size);
    std::vector<float> pending_ = std::vector<float>(frame_size / 2);  ///< Centres step 0 on time 0.
    std::vector<std::array<float, Outline::bands>> powers_;
    double treble_power_ = 0;
    double top_power_ = 0;
};

}  // namespace fieldloom::audio
