#pragma once

namespace fieldloom::audio {

/// In dry air at 20 °C.
inline constexpr double speed_of_sound_m_s = 343;

}  // namespace fieldloom::audio
