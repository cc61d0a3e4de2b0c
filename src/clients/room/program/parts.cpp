#include "fieldloom/clients/room/program/parts.hpp"

#include <fmt/core.h>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/media/video_fitter.hpp"

namespace fieldloom::clients::room {
namespace {

constexpr glm::vec3 night{0.0026F, 0.0040F, 0.0095F};
constexpr glm::vec3 name_color{0.72F, 0.76F, 0.86F};
constexpr float glow = 0.7F;

fieldloom::room::SpectrumStage stage_of(std::size_t lanes, evidence::Extent size) {
    return fieldloom::room::stage_spectrum(static_cast<std::uint32_t>(lanes),
                                           static_cast<float>(size.width) / static_cast<float>(size.height));
}

}  // namespace

SpectrumPicture::SpectrumPicture(const fieldloom::room::Window& window, std::span<const std::string> names,
                                 evidence::Extent size, const host::Schedule& schedule)
    : stage_(stage_of(names.size(), size)),
      bridge_(window, {.ages = stage_.ages, .origin_s = schedule.start_s, .step_s = schedule.step_s}) {
    const auto height = static_cast<float>(size.height);
    for (const std::string& name : names) {
        names_.push_back(
            {fmt::format("room/name/{}/{}", names.size(), names_.size()),
             host::set_text(name, stage_.name_size * height, static_cast<std::uint32_t>(stage_.name_width * height))});
    }
}

void SpectrumPicture::claim(evidence::Frame& frame) const {
    frame.claims.push_back(stage_.tubes);
    for (std::size_t lane = 0; lane < names_.size(); ++lane) {
        const Name& name = names_[lane];
        frame.resources.push_back(name.image.declare(name.key));
        frame.claims.push_back({.id = name.key,
                                .resource = name.key,
                                .encoding = evidence::Encoding::label,
                                .center = stage_.name_anchors[lane],
                                .color = name_color});
    }
}

BlackClient::BlackClient(evidence::Extent size) : size_(size), nv12_(std::size_t{3} * size.width * size.height / 2) {
    media::fill_with_black(nv12_);
}

void BlackClient::state(std::uint64_t /*frame_number*/, evidence::Frame& frame) {
    constexpr evidence::Key key = "room/black";
    frame.resources.push_back(
        {.key = key, .format = evidence::Format::nv12, .extent = size_, .payload = std::as_bytes(std::span(nv12_))});
    frame.claims.push_back({.id = key, .resource = key, .encoding = evidence::Encoding::camera});
}

void claim_camera(evidence::Key camera, evidence::Frame& frame) {
    for (const evidence::CameraIntent& intent : frame.camera_intents) {
        if (intent.id != camera) continue;
        frame.claims.push_back({intent.id, intent.resource, evidence::Encoding::camera, intent.purpose});
    }
}

void require_spectrum_device(bool vulkan_allowed) {
    if (!vulkan_allowed) {
        throw core::BadInput("--device cpu: the spectrum needs --device gpu, which without a GPU is lavapipe");
    }
    const gpu::Device device;
}

bool can_draw_spectrum(bool vulkan_allowed) {
    try {
        require_spectrum_device(vulkan_allowed);
        return true;
    } catch (const core::Failure& failure) {
        core::log(core::Severity::warning,
                  fmt::format("the program is black where no camera recorded, since no spectrum can be drawn: {}",
                              failure.what()));
        return false;
    }
}

render::ViewSetup program_view(std::size_t lanes, evidence::Extent size) {
    return {.width = size.width,
            .height = size.height,
            .camera = stage_of(lanes, size).camera,
            .background = night,
            .glow = glow,
            .is_pickable = false};
}

ProgramRecord record_of(const host::FileRun& run) {
    const host::Tally& tally = run.tally;
    ProgramRecord record{
        .device = run.device,
        .frames = static_cast<std::int64_t>(tally.frames),
        .mean_frame_ms = tally.frames == 0 ? 0 : 1000 * tally.total_frame_s / static_cast<double>(tally.frames),
        .worst_frame_ms = 1000 * tally.worst_frame_s};
    record.lowerings.insert(tally.lowerings.begin(), tally.lowerings.end());
    record.deferrals.insert(tally.deferrals.begin(), tally.deferrals.end());
    record.deferrals.insert(tally.rejections.begin(), tally.rejections.end());
    return record;
}

}  // namespace fieldloom::clients::room
