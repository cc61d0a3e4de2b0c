#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "fieldloom/room/live/lane.hpp"

namespace fieldloom::room {

/// A block in its turn, with its best place on the timeline.
struct HeardBlock {
    std::size_t source = 0;
    SoundBlock block;
    double room_time_s = 0;
    std::vector<float> interleaved;
};

/// The timing thread's work: it puts each lane's blocks in order for the timekeeper, and hands its fits back.
class Timing {
public:
    /// The rig must outlive it.
    Timing(const Rig& rig, std::uint32_t call_key);

    /// It must outlive this.
    void add_lane(std::size_t source, const RigSource& description, Lane& lane);
    bool has_lane(std::size_t source) const { return lanes_.contains(source); }
    void add_report(std::size_t source, const audio::HeardCall& call);

    /// Adds the blocks that it has dealt with to `heard`.
    void advance(const RoomClock& clock, std::vector<HeardBlock>& heard);

    const audio::SourceTiming& timing(std::size_t source) const { return keeper_.timing(lanes_.at(source).timed); }
    /// The source whose sound it is held to, if any.
    std::optional<std::size_t> partner_of(std::size_t source) const;
    bool is_calling() const { return keeper_.is_calling(); }

    /// For any thread, as long as this lives.
    const SharedResampler& usual_resampler() const { return *usual_resampler_; }
    /// Empty in passive mode.
    LoudspeakerFeed loudspeaker_feed();

private:
    struct Waiting {
        PlacedBlock placed;
        std::vector<float> interleaved;
    };
    struct TimedLane {
        Lane* lane = nullptr;
        std::size_t timed = 0;  ///< Its number with the timekeeper.
        std::uint32_t epoch = 0;
        std::int64_t next_frame = 0;
        std::map<std::int64_t, Waiting> waiting;  ///< For a block before them.
    };
    struct Played {
        std::int64_t device_frame = 0;
        std::int64_t frames = 0;
        double host_s = 0;
    };

    audio::TimedSource describe(const RigSource& source) const;
    void release(std::size_t source, TimedLane& timed, bool all, std::vector<HeardBlock>& heard);
    void hear_loudspeaker(const RoomClock& clock);

    const Rig& rig_;
    audio::Timekeeper keeper_;
    std::optional<std::size_t> reference_;  ///< Its number with the timekeeper.
    std::map<std::size_t, TimedLane> lanes_;
    std::map<double, SharedResampler> resamplers_;
    const SharedResampler* usual_resampler_;
    std::vector<float> mono_;

    std::size_t loudspeaker_ = 0;
    Queue<Played> played_{4096};
    audio::TimestampFit played_stamps_{0};
    std::uint32_t played_epoch_ = 0;
    std::int64_t played_end_ = 0;
};

}  // namespace fieldloom::room
