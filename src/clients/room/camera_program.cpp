#include "fieldloom/clients/room/camera_program.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fieldloom/clients/room/camera_feed.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/host/frame_loop.hpp"
#include "fieldloom/media/video_fitter.hpp"
#include "fieldloom/room/camera_bridge.hpp"

namespace fieldloom::clients::room {
namespace {

evidence::Extent size_of(const SpectrumProgramSetup& setup) {
    return {static_cast<std::uint32_t>(setup.width), static_cast<std::uint32_t>(setup.height)};
}

/// States a black picture, which needs no GPU.
class BlackClient final : public host::Client {
public:
    explicit BlackClient(evidence::Extent size) : size_(size), nv12_(std::size_t{3} * size.width * size.height / 2) {
        media::fill_with_black(nv12_);
    }

    void state(std::uint64_t /*frame_number*/, evidence::Frame& frame) override {
        constexpr evidence::Key key = "room/black";
        frame.resources.push_back({.key = key,
                                   .format = evidence::Format::nv12,
                                   .extent = size_,
                                   .payload = std::as_bytes(std::span(nv12_))});
        frame.claims.push_back({.id = key, .resource = key, .encoding = evidence::Encoding::camera});
    }

private:
    evidence::Extent size_;
    std::vector<std::uint8_t> nv12_;
};

std::unique_ptr<host::Client> make_stand_in(const SpectrumProgramSetup& setup) {
    try {
        require_spectrum_device(setup.vulkan);
    } catch (const core::Failure& failure) {
        core::log(core::Severity::warning,
                  fmt::format("the program is black where no camera recorded, since no spectrum can be drawn: {}",
                              failure.what()));
        return std::make_unique<BlackClient>(size_of(setup));
    }
    return make_spectrum_client(setup);
}

/// States the camera on air, or a stand-in where there is none.
class CameraClient final : public host::Client {
public:
    CameraClient(const Shoot& shoot, const Edit& edit, const SpectrumProgramSetup& setup)
        : shoot_(shoot),
          setup_(setup),
          schedule_(schedule_of(setup)),
          feed_(shoot, edit.cuts, {setup.width, setup.height, {setup.rate_numerator, setup.rate_denominator}},
                schedule_.start_s, schedule_.frames) {
        for (const Camera& camera : shoot.cameras) window_.add_camera("camera/" + camera.name);
    }

    void state(std::uint64_t frame_number, evidence::Frame& frame) override {
        std::optional<OnAir> on_air = feed_.next();
        if (!on_air) {
            if (!stand_in_) stand_in_ = make_stand_in(setup_);
            return stand_in_->state(frame_number, frame);
        }
        const evidence::TimeRange step{frame.time_s, frame.time_s + schedule_.step_s};
        const evidence::Key camera = take(*std::move(on_air), step).id();
        fieldloom::room::map_cameras(window_, step, frame);
        for (const evidence::CameraIntent& intent : frame.camera_intents) {
            if (intent.id != camera) continue;
            frame.claims.push_back({intent.id, intent.resource, evidence::Encoding::camera, intent.purpose});
        }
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
                       .size = size_of(setup_),
                       .pixels = std::move(on_air.picture.nv12)});
        return stream;
    }

    const Shoot& shoot_;
    const SpectrumProgramSetup& setup_;
    host::Schedule schedule_;
    CameraFeed feed_;
    fieldloom::room::Window window_;
    std::optional<std::size_t> calibrated_clip_;
    std::unique_ptr<host::Client> stand_in_;
};

}  // namespace

ProgramRecord write_camera_program(const Shoot& shoot, const Edit& edit, const SpectrumProgramSetup& setup) {
    CameraClient client(shoot, edit, setup);
    return write_program(setup, client);
}

}  // namespace fieldloom::clients::room
