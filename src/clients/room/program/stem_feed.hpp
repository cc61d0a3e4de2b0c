#pragma once

#include <string>
#include <vector>

#include "fieldloom/audio/spectrum.hpp"
#include "fieldloom/clients/room/mix/channel_reader.hpp"
#include "fieldloom/clients/room/program/program.hpp"
#include "fieldloom/room/window.hpp"

namespace fieldloom::clients::room {

/// Plays a stem's channel into the window as its device would have: blocks where it recorded, and gaps where it did
/// not.
class StemFeed {
public:
    /// Starts a little before `from_s`. The lane must outlive the feed.
    StemFeed(const ProgramLane& lane, double stem_start_s, double from_s);

    /// Looks over the whole stem for the gain at which its loud moments fill a lane.
    fieldloom::room::StreamDescriptor describe(std::string id, const audio::BandScale& scale, double step_s);

    /// Goes on to room time `until_s`, passing over what the window would forget.
    void fill(fieldloom::room::Stream& stream, double until_s);

private:
    /// Stem frames that one segment recorded, from `first` up to `end`.
    struct Run {
        std::int64_t first = 0;
        std::int64_t end = 0;
        const audio::Segment* segment = nullptr;
    };

    std::int64_t frame_at(double room_time_s) const;
    double room_time_s(std::int64_t frame) const;
    double loud_amplitude(const audio::BandScale& scale, double step_s);

    const ProgramLane& lane_;
    ChannelReader stem_;
    double stem_start_s_;
    std::vector<Run> runs_;  ///< By first frame.
    std::size_t next_run_ = 0;
    std::int64_t next_frame_;
    std::vector<float> block_;
};

}  // namespace fieldloom::clients::room
