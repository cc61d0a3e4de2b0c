#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fieldloom/room/live/rig.hpp"

namespace fieldloom::room {

using audio::Hold;

enum class GapCause {
    missing,  ///< Nothing came in time: the device is unplugged or stalled, or packets are lost or late.
    muted,
    restarted,  ///< Its counter or its rate changed.
};

using audio::name_of;
std::string_view name_of(GapCause cause);

/// Where a stem is silent for want of samples.
struct Gap {
    double start_s = 0;  ///< Room time.
    double seconds = 0;
    GapCause cause = GapCause::missing;
};

struct SourceStatus {
    std::string name;
    SourceKind kind = SourceKind::microphone;
    bool connected = false;
    std::string path;  ///< How it is reached, or why it is not, in its input's words.

    int sample_rate = 0;  ///< The device's. 0 if it has sent no sound.
    int channels = 0;
    double level_db = -120;  ///< The peak of the last tenth of a second, against full scale.

    Hold hold = Hold::waiting;
    std::optional<double> locked_at_s;  ///< The room time at which sound or calls first held it.
    std::string partner;                ///< The source whose sound last held it, if any.
    double confidence = 0;              ///< From 0 to 1.
    double uncertainty_s = 0;           ///< One standard deviation of its room times.
    double drift_ppm = 0;               ///< Positive when the device runs fast.
    double offset_s = 0;                ///< Room time minus device time, now.
    double alignment_s = 0;             ///< See audio::SourceTiming.
    double latency_s = 0;  ///< From a sound's room time to its arrival, lately. Past the output delay it is late.

    std::uint64_t blocks = 0;
    std::uint64_t late_blocks = 0;  ///< They came after their time to leave.
    std::uint64_t repeated_blocks = 0;
    std::uint64_t reordered_blocks = 0;
    std::uint64_t dropped_blocks = 0;  ///< The inlet was full, or they made no sense.
    bool in_gap = false;
    std::uint64_t gap_count = 0;
    double gap_s = 0;       ///< In all.
    std::vector<Gap> gaps;  ///< The latest hundred.

    int width = 0;  ///< Of its picture. 0 if it has sent none.
    int height = 0;
    std::uint64_t pictures = 0;
    std::uint64_t late_pictures = 0;
};

/// The room at one moment. All of it was observed.
struct Status {
    double room_time_s = 0;    ///< Of the sound that is leaving.
    double delay_s = 0;        ///< The output delay, as fixed for the run.
    double worst_delay_s = 0;  ///< The most that a block has taken from its moment to the outputs.
    double audio_load = 0;     ///< The share of the time that the audio thread has worked.
    TimingMode mode = TimingMode::passive;
    bool calling = false;
    std::uint32_t call_key = 1;         ///< With which a node or a phone can decode the calls.
    std::vector<SourceStatus> sources;  ///< The rig's in its order, then guests as they joined.
};

}  // namespace fieldloom::room
