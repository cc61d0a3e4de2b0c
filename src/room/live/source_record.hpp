#pragma once

#include <memory>
#include <optional>
#include <string>

#include "fieldloom/room/live/window_feed.hpp"

namespace fieldloom::room {

/// What the engine keeps of one source, for every thread but the audio thread.
struct SourceRecord {
    /// Takes in the latest fit, and what the lane has told since the last call. There must be a lane.
    void catch_up(const audio::SourceTiming& timing);
    SourceStatus status(double room_s) const;

    const RigSource* description = nullptr;
    std::unique_ptr<Lane> lane;         ///< Null until its sound is opened.
    std::unique_ptr<VideoInlet> video;  ///< Null until its picture is.
    bool connected = false;
    std::string path;
    Standing standing;
    std::optional<double> locked_at_s;
    std::string partner;
    Course course;
    PictureCounts pictures;
    Course picture_course;
};

}  // namespace fieldloom::room
