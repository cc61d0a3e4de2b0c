#include "fieldloom/clients/room/program/cameras.hpp"

#include <algorithm>

#include "fieldloom/clients/room/program/camera_feed.hpp"
#include "fieldloom/clients/room/program/parts.hpp"
#include "fieldloom/clients/room/program/spectrum.hpp"
#include "fieldloom/room/camera_bridge.hpp"

namespace fieldloom::clients::room {
namespace {

std::unique_ptr<host::Client> make_stand_in(const ProgramSetup& setup) {
    if (can_draw_spectrum(setup.vulkan)) return make_spectrum_client(setup);
    return std::make_unique<BlackClient>(extent_of(setup.format.width, setup.format.height));
}

/// States the camera on air, or a stand-in where there is none.
class CameraClient final : public host::Client {
public:
    CameraClient(const Shoot& shoot, const Edit& edit, const ProgramSetup& setup)
        : shoot_(shoot),
          setup_(setup),
          schedule_(schedule_of(setup)),
          feed_(shoot, edit.cuts, setup.format, schedule_.start_s, schedule_.frames) {
        for (const Camera& camera : shoot.cameras) window_.add_camera("camera/" + camera.name);
    }

    void state(std::uint64_t frame_number, evidence::Frame& frame) override {
        std::optional<OnAir> on_air;
        for (; next_frame_ <= frame_number; ++next_frame_) on_air = feed_.next();
        if (!on_air) {
            if (!stand_in_) stand_in_ = make_stand_in(setup_);
            return stand_in_->state(frame_number, frame);
        }
        const evidence::TimeRange step{frame.time_s, frame.time_s + schedule_.step_s};
        const evidence::Key camera = take(*std::move(on_air), step).id();
        fieldloom::room::map_cameras(window_, step, frame);
        claim_camera(camera, frame);
    }

private:
    const fieldloom::room::CameraStream& take(OnAir on_air, evidence::TimeRange step) {
        const Clip& clip = shoot_.clips[on_air.clip];
        fieldloom::room::CameraStream& stream = window_.cameras()[on_air.camera];
        if (calibrated_clip_ != on_air.clip) {
            calibrated_clip_ = on_air.clip;
            // A file does not tell when, within its frame, a picture was exposed.
            stream.recalibrate({.id = clip.name + "/sync",
                                .drift_ppm = clip.picture_map.drift_ppm(),
                                .uncertainty_s = 0.5 / clip.media.video.value().rate.hz(),
                                .confidence = clip.placement.confidence});
        }
        // A clip's first frame may be shown a little before its time, to fill a blink.
        const double middle_s = (step.from_s + step.to_s) / 2;
        const double taken_s = std::min(clip.picture_map.reference_s(on_air.picture.time_s), middle_s);
        stream.append({.device_time_s = on_air.picture.time_s,
                       .room_time = {taken_s, step.to_s},
                       .size = extent_of(setup_.format.width, setup_.format.height),
                       .pixels = std::move(on_air.picture.nv12)});
        return stream;
    }

    const Shoot& shoot_;
    const ProgramSetup& setup_;
    host::Schedule schedule_;
    CameraFeed feed_;
    std::uint64_t next_frame_ = 0;
    fieldloom::room::Window window_;
    std::optional<std::size_t> calibrated_clip_;
    std::unique_ptr<host::Client> stand_in_;
};

}  // namespace

std::unique_ptr<host::Client> make_program_client(const Shoot& shoot, const Edit& edit, const ProgramSetup& setup) {
    if (shoot.cameras.empty()) return make_spectrum_client(setup);
    return std::make_unique<CameraClient>(shoot, edit, setup);
}

}  // namespace fieldloom::clients::room
