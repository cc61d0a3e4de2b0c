#include "fieldloom/room/camera_bridge.hpp"

#include <algorithm>

namespace fieldloom::room {

void map_cameras(const Window& window, evidence::TimeRange step, evidence::Frame& frame) {
    for (const CameraStream& camera : window.cameras()) {
        const CameraFrame* taken = camera.frame_during(step);
        if (taken == nullptr) continue;
        const CameraCalibration& calibration = camera.calibration();
        const evidence::CameraImage image{.size = taken->size,
                                          .stride = taken->size.width,
                                          .handle = reinterpret_cast<std::uintptr_t>(taken->pixels.get()),
                                          .lens = calibration.lens};
        frame.observations.push_back({.modality = evidence::Modality::picture,
                                      .sensor = camera.id(),
                                      .calibration = calibration.id,
                                      .resource = taken->pixels ? evidence::Key(camera.id()) : evidence::Key(),
                                      .room_time = taken->room_time,
                                      .device_time_s = taken->device_time_s,
                                      .uncertainty_s = calibration.uncertainty_s,
                                      .provenance = {taken->sequence, taken->sequence},
                                      .confidence = calibration.confidence,
                                      .image = image});
        frame.constraints.push_back({.calibration = calibration.id,
                                     .sensor = camera.id(),
                                     .clock_offset_s = taken->room_time.from_s - taken->device_time_s,
                                     .drift_ppm = calibration.drift_ppm,
                                     .kind = calibration.kind});
        if (!taken->pixels) continue;
        frame.resources.push_back({.key = camera.id(),
                                   .format = image.format,
                                   .extent = image.size,
                                   .valid = {std::min(step.from_s, taken->room_time.from_s), taken->room_time.to_s},
                                   .version = taken->sequence,
                                   .payload = std::as_bytes(std::span(*taken->pixels))});
        frame.camera_intents.push_back({.id = camera.id(), .resource = camera.id()});
    }
}

}  // namespace fieldloom::room
