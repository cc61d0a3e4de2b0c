#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fieldloom/clients/room/sync/shoot.hpp"

namespace fieldloom::clients::room {

/// What a device recorded between a start and a stop, however many files it made of it. It has one map.
struct Take {
    /// `parts[p][lane]` is a clip. Parts follow each other without a break; lanes are a recorder's track files.
    std::vector<std::vector<std::size_t>> parts;

    std::size_t first_clip() const { return parts.front().front(); }
    std::size_t last_clip() const { return parts.back().front(); }
    std::size_t lanes() const { return parts.front().size(); }
    /// One lane's clips, in order of time.
    std::vector<std::size_t> lane(std::size_t index) const;
    bool holds(std::size_t clip) const;

    bool operator==(const Take&) const = default;
};

/// Equal for takes that one device could have made: same folder, format and maker.
std::string device_signature(const Take& take, std::span<const Clip> clips);

/// Puts every clip in a take. Files with one Broadcast WAV time and length become lanes, and files that
/// a device plainly split (chapters, or a file at the size limit with the clock running on) become parts.
std::vector<Take> form_takes(std::span<const Clip> clips);

/// Once clips are placed: joins takes that meet end to start, and takes whose clocks run on where one of
/// them could not be placed. Record-run timecode also runs on over a stop, so sound always overrules it.
std::vector<Take> join_split_takes(std::span<const Take> takes, std::span<const Clip> clips);

/// Seconds since midnight of a clip's source second 0, by its Broadcast WAV time or timecode.
std::optional<double> time_of_day_s(const Clip& clip);

/// When each take claims to start, by the one kind of clock that most of them have.
std::vector<std::optional<double>> start_hints_s(std::span<const Take> takes, std::span<const Clip> clips);

}  // namespace fieldloom::clients::room
