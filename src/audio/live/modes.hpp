#pragma once

#include <array>
#include <string_view>

namespace fieldloom::audio {

/// When calls are played.
enum class TimingMode {
    passive,  ///< Never.
    active,   ///< Always.
    hybrid,   ///< Only while a source's fit is in doubt, and never over speech.
};

/// What holds a source on the timeline.
enum class Hold {
    waiting,     ///< It has sent nothing yet.
    reference,   ///< Its clock is the room's.
    timestamps,  ///< It shares no sound, or has not yet.
    sound,       ///< The room's own sound.
    calls,
    coasting,  ///< Its last fit by sound or calls, which leans more on the timestamps as it ages.
};

constexpr std::array timing_mode_names{"passive", "active", "hybrid"};

constexpr std::string_view name_of(TimingMode mode) {
    return timing_mode_names.at(static_cast<std::size_t>(mode));
}

constexpr std::string_view name_of(Hold hold) {
    constexpr std::array names{"waiting", "reference", "timestamps", "sound", "calls", "coasting"};
    return names.at(static_cast<std::size_t>(hold));
}

}  // namespace fieldloom::audio
