#pragma once

#include <span>
#include <vector>

#include "fieldloom/audio/dsp/setup.hpp"

namespace fieldloom::audio::dsp {

/// A second-order section with a0 = 1, and its state.
struct Biquad {
    double b0 = 1, b1 = 0, b2 = 0, a1 = 0, a2 = 0;
    double z1 = 0, z2 = 0;
};

/// Sections in a row. It has no latency, and with no sections it changes nothing.
class Cascade {
public:
    explicit Cascade(std::vector<Biquad> sections = {}) : sections_(std::move(sections)) {}

    void process(std::span<float> samples) noexcept;

private:
    std::vector<Biquad> sections_;
};

constexpr double most_correction_boost_db = 9;
constexpr double most_correction_cut_db = 12;

/// A minimum-phase equaliser that flattens a response, and keeps its mean level between 200 Hz and 4 kHz.
/// It follows the response to about half an octave, since finer detail belongs to one spot in the room, and lets go
/// within an octave of where there are no points. Throws BadInput unless the points are finite and rise.
Cascade correction_for(std::span<const ResponsePoint> response, int sample_rate);

/// The weighting of ITU-R BS.1770.
Cascade k_weighting(int sample_rate);

/// Takes away an offset, and nothing that can be heard.
Cascade dc_blocker(int sample_rate);

/// Butterworth, of eighth order.
Cascade low_pass(double hz, int sample_rate);

}  // namespace fieldloom::audio::dsp
