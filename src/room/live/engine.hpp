#pragma once

#include <memory>

#include "fieldloom/audio/calibration.hpp"
#include "fieldloom/audio/live/clock_fit.hpp"
#include "fieldloom/audio/time_map.hpp"
#include "fieldloom/room/live/intake.hpp"
#include "fieldloom/room/live/output.hpp"
#include "fieldloom/room/live/status.hpp"
#include "fieldloom/room/window.hpp"

namespace fieldloom::room {

/// Puts live sources on one timeline and gives their sound to the outputs, one fixed delay later.
///
/// It reads no clock and starts no thread. Three threads drive it, or one on a simulated clock: the audio thread
/// calls pump(), the timing thread keep_time(), and the picture thread fill(). Any thread may call the rest.
class Engine final : public Intake {
public:
    /// The rig must outlive the engine. Throws core::BadInput if its processing cannot be done.
    explicit Engine(const Rig& rig, const std::optional<audio::RigCalibration>& calibration = {});
    ~Engine() override;

    /// Before the start. The output must last until the last pump() and the last open_sound().
    void add_output(Output& output);
    /// Makes that host time room time 0. Call it once, before the threads begin.
    void start(double host_s);
    /// The last block to leave is the one that holds that room time. The earliest such call counts.
    void end_at(double room_s);

    SoundInlet* open_sound(std::string_view name, SourceKind kind, int channels) override;
    VideoInlet* open_video(std::string_view name, SourceKind kind) override;
    void describe(std::string_view name, bool connected, std::string_view words) override;
    void report_call(std::string_view name, std::uint32_t epoch, double heard_s, double call_s,
                     double significance) override;
    /// Plays the calls. Empty in passive mode.
    LoudspeakerFeed loudspeaker_feed();

    /// Takes what has arrived, finishes every block that is due, and returns the host time at which the next is.
    /// It never allocates, locks or waits.
    double pump(double host_s) noexcept;
    /// Fits the clocks. Call it every 10 ms or so.
    void keep_time();
    /// Moves what has arrived into the window, whose streams and cameras have their sources' names. Returns whether
    /// it added or replaced a stream. Always give the same window.
    bool fill(Window& window);

    /// The room time up to which sound has left, which stops at the end.
    double finished_s() const;
    /// Infinite until end_at().
    double end_s() const;
    bool has_ended() const;
    Status status() const;
    std::vector<Track> tracks() const;
    /// From source seconds, which count the device's time from its first sample, to room time.
    audio::TimeMap map_of(std::size_t source) const;

    /// Whether the source's own talker speaks in the sound that is leaving.
    bool is_talking(std::size_t source) const;
    /// Moves whoever speaks now to that place in the bed. One thread at a time.
    void steer(const Position& talker);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace fieldloom::room
