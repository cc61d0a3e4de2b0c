#pragma once

#include "fieldloom/audio/calibration.hpp"
#include "fieldloom/clients/rig/live/names.hpp"
#include "fieldloom/fusion/eye.hpp"
#include "fieldloom/room/live/status.hpp"

namespace fieldloom::clients::rig {

inline glm::dvec3 to_vector(const room::Position& position) {
    return {position[0], position[1], position[2]};
}

audio::CameraPose to_pose(std::string source, const vision::Camera& camera);
/// Those of the rig that the calibration has placed.
std::vector<fusion::CameraSetup> placed_cameras(const room::Rig& rig, const audio::RigCalibration& calibration);

/// A channel with a position, whose stem is known to show true simultaneity once `delay_s` is taken out.
struct TimedMicrophone {
    std::size_t source = 0;
    std::size_t channel = 0;
    double delay_s = 0;
};

struct TimedArray {
    std::vector<TimedMicrophone> microphones;
    std::string calibration;  ///< What gave the delays.

    /// Whether it has the same microphones, and delays within 3 cm of sound.
    bool is_like(const TimedArray& other) const;
};

/// Aligning stems by their sound also aligns the way that it took through the air, so devices on separate clocks
/// count only if something tells that way: the calls, a calibration, or the first talker's place. Otherwise it is the
/// one device with the most channels.
TimedArray timed_array(const room::Rig& rig, const audio::RigCalibration& calibration, const room::Status& status);

}  // namespace fieldloom::clients::rig
