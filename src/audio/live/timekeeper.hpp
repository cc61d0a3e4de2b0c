#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "fieldloom/audio/live/call_canceller.hpp"
#include "fieldloom/audio/live/calls.hpp"
#include "fieldloom/audio/live/clock_fit.hpp"
#include "fieldloom/audio/live/modes.hpp"

namespace fieldloom::audio {

struct TimekeeperSetup {
    TimingMode mode = TimingMode::passive;
    std::uint32_t call_key = 1;
    double call_level_db = -30;
};

/// What a source's timestamps are worth.
enum class Stamps {
    driver,   ///< Within 50 ms of the sound, and they show any time that the device loses.
    network,  ///< They may be seconds late, and move when only the route has changed.
    paced,    ///< A file's: they may be seconds off either way, and need not show lost time.
};

struct TimedSource {
    Stamps stamps = Stamps::driver;
    bool reference = false;    ///< At most one is. With none, the surest source keeps to its timestamps.
    bool loudspeaker = false;  ///< It plays the calls. At most one does. Its blocks need no samples.
    /// How long the calls take to reach it, if positions tell. Given for all, stems show true simultaneity; given
    /// for none, the calls' direct sound coincides.
    double call_flight_s = 0;
    /// How many channels, if they are several and the calls are to be taken out of each. Else 0.
    std::size_t microphones = 0;
};

/// Consecutive frames of one source. Blocks come in order and only once; a jump forwards is a gap of that length.
struct TimedBlock {
    std::uint32_t epoch = 0;  ///< Changes when the counter starts anew. A change of rate implies it.
    int sample_rate = 48000;
    std::int64_t device_frame = 0;
    std::int64_t frames = 0;
    std::span<const float> mono;  ///< The mean of its channels. Empty if it is muted.
    /// Onto the room's timeline, by timestamps alone; see TimestampFit. A step in it is taken for lost time.
    ClockFit prior;
    std::span<const float> microphones;  ///< Interleaved, if the source has any. Empty if it is muted.
};

struct SourceTiming {
    Hold hold = Hold::waiting;
    ClockFit fit;           ///< For its latest block. It moves by microseconds, except on locking and at a new segment.
    double confidence = 0;  ///< From 0 to 1. 100 µs of uncertainty halve it.
    std::uint32_t segment = 0;           ///< Changes when the device has lost time or started anew: step, do not slew.
    double segment_start_s = 0;          ///< The device time from which that holds.
    std::optional<std::size_t> partner;  ///< The source whose sound it is held to.
    /// How much earlier its sound is put than its timestamps put it: its hidden latency, plus the acoustic path that
    /// was aligned, both less the reference's.
    double alignment_s = 0;
};

/// Puts live sources on the room's timeline, with the estimator that files go through. For one thread, which may
/// allocate. It reads no clock: the same calls give the same fits. Its memory does not grow with time.
class Timekeeper {
public:
    explicit Timekeeper(const TimekeeperSetup& setup = {});
    ~Timekeeper();

    /// At any time. Sources are numbered from 0.
    std::size_t add_source(const TimedSource& source);

    void add(std::size_t source, const TimedBlock& block);
    /// A call that the source decoded itself, with `heard_s` in its device time. It only says where to look.
    void add_report(std::size_t source, const HeardCall& call);

    /// Does the work that new blocks allow. Call it every 5 to 50 ms; the sooner, the sooner calls yield to speech.
    void advance();

    const SourceTiming& timing(std::size_t source) const;
    bool is_calling() const;

    /// Both work on other threads, for as long as the timekeeper lives.
    CallPlayer call_player(int sample_rate) const;
    /// One for each of the source's microphones, or else one for its mean.
    std::span<const CallCanceller> cancellers(std::size_t source) const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace fieldloom::audio
