#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "fieldloom/audio/live/timekeeper.hpp"
#include "fieldloom/audio/live/timestamp_fit.hpp"
#include "fieldloom/room/live/follower.hpp"
#include "fieldloom/room/live/intake.hpp"
#include "fieldloom/room/live/room_clock.hpp"
#include "fieldloom/room/live/status.hpp"

namespace fieldloom::room {

/// A block that a lane accepted, with its place by timestamps.
struct PlacedBlock {
    SoundBlock block;  ///< Its `epoch` counts the lane's restarts, and its channels are those kept.
    audio::ClockFit prior;
};

/// A change in what a stem holds, or a point on its way.
struct Milestone {
    enum class Kind { begins, passes, ends };

    Kind kind = Kind::passes;
    double source_s = 0;
    double room_s = 0;
    GapCause cause = GapCause::missing;  ///< Of the gap that follows an end, or that a beginning closes.
};

struct LaneReport {
    int sample_rate = 0;
    std::uint32_t input_epoch = 0;
    audio::ClockFit fit;
    Milestone reached;  ///< The end of the latest block. It `passes` if the stem is sounding.
    float peak = 0;
    double latency_s = 0;
    std::uint64_t blocks = 0;
    std::uint64_t late_blocks = 0;
    std::uint64_t repeated_blocks = 0;
    std::uint64_t reordered_blocks = 0;
    std::uint64_t dropped_blocks = 0;
};

struct Verdict {
    std::uint32_t epoch = 0;
    audio::SourceTiming timing;
};

struct SharedResampler {
    explicit SharedResampler(double for_step) : step(for_step), resampler(aligner_zero_crossings, for_step) {}

    double step;
    audio::Resampler resampler;
};

/// All that passes between a lane and the timing thread.
struct LaneLink {
    explicit LaneLink(int channels);

    Queue<PlacedBlock> blocks;  ///< As they came: perhaps out of order, but never twice.
    Queue<float> samples;
    Queue<Milestone> milestones;
    Latest<LaneReport> report;

    Latest<Verdict> verdict;
    std::atomic<const SharedResampler*> resampler = nullptr;
    std::atomic<const audio::CallCanceller*> cancellers = nullptr;  ///< The first of Timekeeper::cancellers().
};

/// One source's sound on the audio thread, from its inlet to its aligned stem. It allocates only when built.
class Lane {
public:
    /// `channels` is how many the device has. The rig and the source must outlive the lane.
    Lane(const Rig& rig, const RigSource& source, bool is_reference, int channels);

    int channels() const { return static_cast<int>(kept_.size()); }
    SoundInlet& inlet() { return inlet_; }
    LaneLink& link() { return link_; }

    /// Sound or calls place it, or it is the reference.
    bool is_locked() const { return is_locked_; }

    /// Takes what has arrived. The reference's lane also sets the clock.
    void receive(RoomClock& clock) noexcept;
    /// Fills the block that begins at that frame of the room. False if any of it is a gap.
    bool align(std::int64_t first_frame, std::span<float> interleaved) noexcept;
    /// Takes the calls out of the block that align() last filled: one of the channels that the rig names, or else the
    /// mean of all. False while they are heard in a quiet room and cannot be taken out yet.
    bool cancel_calls(std::size_t microphone, std::span<float> mono) const noexcept;

private:
    bool starts_anew(const SoundBlock& block, double stamp_s);
    void restart(const SoundBlock& block);
    void stamp(const SoundBlock& block, double device_s, double host_s, RoomClock& clock);
    std::span<const float> keep_channels(SoundBlock& block, std::span<const float> interleaved);
    void accept(SoundBlock block, std::span<const float> interleaved, RoomClock& clock);
    void heed_verdict();
    void move_on(const Passage& earlier, double room_s, double end_s);
    bool mark_gaps(const Passage& passage, const Reading& reading, double room_s, std::span<float> interleaved);
    void pass(Milestone::Kind kind, double source_s, double room_s);

    const RigSource& source_;
    bool is_reference_;
    int room_rate_;
    std::vector<int> kept_;
    SoundInlet inlet_;
    LaneLink link_;
    SoundRing ring_;
    Follower follower_;
    std::vector<float> kept_samples_;

    std::uint32_t epoch_ = 0;  ///< 0 until the first block.
    std::optional<std::uint32_t> retired_input_epoch_;
    std::int64_t epoch_first_ = 0;  ///< In the ring.
    audio::TimestampFit stamps_{0};
    std::optional<double> clock_shift_s_;  ///< Of the reference: room time less device time.
    audio::ClockFit prior_;
    std::optional<std::uint32_t> segment_;
    Passage current_;
    std::optional<Passage> earlier_;  ///< It is still leaving.
    int blocks_behind_ = 0;
    double behind_since_s_ = 0;
    double silent_s_ = 0;

    const SharedResampler* resampler_ = nullptr;
    bool is_locked_ = false;
    bool sounding_ = false;
    GapCause cause_ = GapCause::missing;
    std::optional<Reading> cancelled_;  ///< In device seconds.
    LaneReport report_;
};

}  // namespace fieldloom::room
