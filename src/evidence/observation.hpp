#pragma once

#include <cstdint>
#include <optional>

#include "fieldloom/evidence/camera_image.hpp"
#include "fieldloom/evidence/resource.hpp"

namespace fieldloom::evidence {

enum class Modality { sound, picture };

/// The blocks of a sensor's stream that an observation was made from, both included.
struct Provenance {
    std::uint64_t first_sequence = 0;
    std::uint64_t last_sequence = 0;
};

/// What one sensor measured over a stretch of time. Where it has no samples there is no observation.
struct Observation {
    Modality modality = Modality::sound;
    Key sensor;
    Key calibration;
    Key resource;            ///< Holds the measurement,
    std::uint32_t lane = 0;  ///< in this lane of its newest age.
    TimeRange room_time;
    double device_time_s = 0;  ///< The start of `room_time` on the sensor's own clock.
    double uncertainty_s = 0;  ///< Of that correspondence.
    Provenance provenance;
    double confidence = 1;  ///< From 0 to 1.
    /// Of a picture. One that names no resource only witnesses that the camera took a frame.
    std::optional<CameraImage> image;
};

/// What a constraint rests on.
enum class ConstraintKind {
    passive,      ///< The room's own sound.
    loopback,     ///< The very samples that a device plays.
    bioacoustic,  ///< Coded calls.
    visual,       ///< A camera's timestamps, less its measured latency.
    network,      ///< Timestamps alone.
};

/// Ties a sensor's clock and level to the room's, as they stand at this frame.
struct CalibrationConstraint {
    Key calibration;
    Key sensor;
    double clock_offset_s = 0;  ///< Room time minus device time.
    double drift_ppm = 0;       ///< Positive when the device runs fast.
    double gain = 1;            ///< Already applied to the sensor's measurements.
    ConstraintKind kind = ConstraintKind::passive;
};

}  // namespace fieldloom::evidence
