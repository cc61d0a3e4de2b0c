#include "fieldloom/room/live/source_record.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace fieldloom::room {
namespace {

constexpr double least_level_db = -120;

}  // namespace

void SourceRecord::catch_up(const audio::SourceTiming& timing) {
    LaneLink& link = lane->link();
    standing = {timing.hold, timing, link.report.read()};
    for (Milestone milestone; link.milestones.pop(milestone);) course.add(milestone);
    const bool is_locked = standing.hold == Hold::sound || standing.hold == Hold::calls;
    if (is_locked && !locked_at_s) locked_at_s = timing.fit.room_s;
}

SourceStatus SourceRecord::status(double room_s) const {
    const LaneReport& report = standing.report;
    const bool is_picture_alone = report.sample_rate == 0 && pictures.pictures > 0;
    const audio::ClockFit& fit = is_picture_alone ? pictures.fit : report.fit;
    SourceStatus shown{.name = description->name,
                       .kind = description->kind,
                       .connected = connected,
                       .path = path,
                       .sample_rate = report.sample_rate,
                       .channels = lane ? lane->channels() : 0,
                       .level_db = std::max(least_level_db, 20 * std::log10(report.peak + 1e-9)),
                       .hold = is_picture_alone ? Hold::timestamps : standing.hold,
                       .locked_at_s = locked_at_s,
                       .partner = partner,
                       .confidence = is_picture_alone ? pictures.confidence : standing.timing.confidence,
                       .uncertainty_s = fit.uncertainty_s,
                       .drift_ppm = fit.drift_ppm,
                       .offset_s = room_s - fit.device_time_s(room_s),
                       .alignment_s = standing.timing.alignment_s,
                       .latency_s = is_picture_alone ? pictures.latency_s : report.latency_s,
                       .blocks = report.blocks,
                       .late_blocks = report.late_blocks,
                       .repeated_blocks = report.repeated_blocks,
                       .reordered_blocks = report.reordered_blocks,
                       .dropped_blocks = report.dropped_blocks,
                       .width = pictures.width,
                       .height = pictures.height,
                       .pictures = pictures.pictures,
                       .late_pictures = pictures.late};
    if (is_picture_alone) {
        picture_course.describe_gaps({.room_s = room_s}, shown);
    } else {
        course.describe_gaps(report.reached, shown);
    }
    return shown;
}

}  // namespace fieldloom::room
