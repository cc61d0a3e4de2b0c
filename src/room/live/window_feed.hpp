#pragma once

#include <map>
#include <string>

#include "fieldloom/audio/calibration.hpp"
#include "fieldloom/room/live/course.hpp"
#include "fieldloom/room/live/timing.hpp"
#include "fieldloom/room/window.hpp"

namespace fieldloom::room {

/// How a source's sound stands on the timeline.
struct Standing {
    Hold hold = Hold::waiting;
    audio::SourceTiming timing;
    LaneReport report;
};

struct PictureCounts {
    int width = 0;
    int height = 0;
    std::uint64_t pictures = 0;
    std::uint64_t late = 0;
    audio::ClockFit fit;
    double latency_s = 0;
    double confidence = 0;
};

/// Stores what the sources sent in the window, stamped in room time. For the picture thread.
class WindowFeed {
public:
    WindowFeed(const Rig& rig, std::optional<audio::RigCalibration> calibration);

    /// Gives the source a stream in that format. Returns whether that changed the window's streams.
    bool prepare(Window& window, const RigSource& source, SampleDescriptor samples);
    void add_sound(Window& window, const RigSource& source, const Standing& standing, const HeardBlock& heard);
    /// `shown_s` is the room time that has already left.
    void add_packet(Window& window, const RigSource& source, const Standing& standing, const RoomClock& clock,
                    double shown_s, VideoPacket packet);

    /// Tells the course where the source's pictures have begun or ended since the last call.
    void report_gaps(const RigSource& source, double shown_s, Course& course);
    PictureCounts counts_of(const RigSource& source) const;

private:
    struct Sound {
        std::size_t stream = 0;
        std::optional<double> end_s;
        double loud_peak = 0;
    };
    struct Camera {
        std::size_t stream = 0;
        std::optional<std::uint32_t> epoch;
        std::uint64_t sequence = 0;
        audio::TimestampFit stamps{0};
        PictureCounts counts;
        std::optional<double> latest_s;  ///< The room time of its latest picture. Empty in a gap.
        std::vector<Milestone> milestones;

        void end_if_idle(double room_s);
    };

    const Rig& rig_;
    std::optional<audio::RigCalibration> calibration_;
    std::string calibration_id_;
    std::map<const RigSource*, Sound> sounds_;
    std::map<const RigSource*, Camera> cameras_;
};

}  // namespace fieldloom::room
