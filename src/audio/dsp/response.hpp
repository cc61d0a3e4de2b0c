#pragma once

#include <string_view>

#include "fieldloom/audio/dsp/setup.hpp"

namespace fieldloom::audio {
struct RigCalibration;
}

namespace fieldloom::audio::dsp {

/// What a calibration measured of one channel of a source, within the usable bands of its best path. Empty if nothing.
std::vector<ResponsePoint> calibrated_response(const RigCalibration& calibration, std::string_view source, int channel);

/// Reads rows of hertz and decibels, as microphone makers and measuring programs write them. Titles, comments and
/// further columns are passed over. Throws BadInput, naming the line.
std::vector<ResponsePoint> read_response(const std::filesystem::path& file);

}  // namespace fieldloom::audio::dsp
