#include "fieldloom/clients/room/spectrum_program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fieldloom/assets/wav.hpp"
#include "fieldloom/clients/room/stem_feed.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/progress.hpp"
#include "fieldloom/host/file_run.hpp"
#include "fieldloom/host/text_image.hpp"
#include "fieldloom/media/program_encoder.hpp"
#include "fieldloom/room/bridge.hpp"
#include "fieldloom/room/spectrum_stage.hpp"

namespace fieldloom::clients::room {
namespace {

using fieldloom::room::Bridge;
using fieldloom::room::BridgeSetup;
using fieldloom::room::SpectrumStage;
using fieldloom::room::Window;

constexpr glm::vec3 night{0.0026F, 0.0040F, 0.0095F};
constexpr glm::vec3 name_color{0.72F, 0.76F, 0.86F};
constexpr float glow = 0.7F;

/// States the stems' spectra and their names.
class SpectrumClient final : public host::Client {
public:
    SpectrumClient(const SpectrumProgramSetup& setup, const host::Schedule& schedule, const SpectrumStage& stage)
        : tubes_(stage.tubes) {
        const BridgeSetup bridge{.ages = stage.ages, .origin_s = schedule.start_s, .step_s = schedule.step_s};
        const auto height = static_cast<float>(setup.height);
        for (const ProgramLane& lane : setup.lanes) {
            const std::size_t index = feeds_.size();
            StemFeed& feed = feeds_.emplace_back(lane, setup.stems_start_s, setup.from_s);
            window_.add_stream(feed.describe(fmt::format("stem/{}", index), bridge.scale, bridge.step_s));
            names_.push_back({fmt::format("room/name/{}", index), stage.name_anchors[index],
                              host::set_text(lane.name, stage.name_size * height,
                                             static_cast<std::uint32_t>(stage.name_width * height))});
        }
        bridge_.emplace(window_, bridge);
    }

    void state(std::uint64_t frame_number, evidence::Frame& frame) override {
        for (std::size_t lane = 0; lane < feeds_.size(); ++lane) {
            feeds_[lane].fill(window_.streams()[lane], bridge_->needs_until_s(frame_number));
        }
        bridge_->map(frame_number, frame);
        frame.claims.push_back(tubes_);
        for (const Name& name : names_) {
            frame.resources.push_back(name.image.declare(name.key));
            frame.claims.push_back({.id = name.key,
                                    .resource = name.key,
                                    .encoding = evidence::Encoding::label,
                                    .center = name.anchor,
                                    .color = name_color});
        }
    }

private:
    struct Name {
        std::string key;
        glm::vec3 anchor;
        host::TextImage image;
    };

    evidence::Claim tubes_;
    std::vector<Name> names_;
    std::vector<StemFeed> feeds_;
    Window window_;
    std::optional<Bridge> bridge_;
};

SpectrumStage stage_of(const SpectrumProgramSetup& setup) {
    return fieldloom::room::stage_spectrum(static_cast<std::uint32_t>(setup.lanes.size()),
                                           static_cast<float>(setup.width) / static_cast<float>(setup.height));
}

media::ProgramEncoderSetup encoding_of(const SpectrumProgramSetup& setup, assets::WavReader& mix) {
    const std::int64_t first_frame = std::llround((setup.from_s - setup.mix_start_s) * mix.sample_rate());
    return {.output = setup.output,
            .width = setup.width,
            .height = setup.height,
            .rate_numerator = setup.rate_numerator,
            .rate_denominator = setup.rate_denominator,
            .layout = media::PictureLayout::nv12,
            .sound_rate = mix.sample_rate(),
            .sound_channels = mix.channels(),
            .read_sound = [&mix, first_frame](std::int64_t frame, std::span<float> interleaved) {
                mix.read(first_frame + frame, interleaved);
            }};
}

}  // namespace

void require_spectrum_device(bool allowed) {
    if (!allowed) {
        throw core::BadInput("--device cpu: the spectrum needs --device gpu, which without a GPU is lavapipe");
    }
    const gpu::Device device;
}

host::Schedule schedule_of(const SpectrumProgramSetup& setup) {
    const double step_s = static_cast<double>(setup.rate_denominator) / setup.rate_numerator;
    const double frames = std::max(1.0, std::ceil((setup.to_s - setup.from_s) / step_s - 1e-6));
    return {setup.from_s, step_s, static_cast<std::uint64_t>(frames)};
}

std::unique_ptr<host::Client> make_spectrum_client(const SpectrumProgramSetup& setup) {
    return std::make_unique<SpectrumClient>(setup, schedule_of(setup), stage_of(setup));
}

ProgramRecord write_program(const SpectrumProgramSetup& setup, host::Client& client) {
    const host::Schedule schedule = schedule_of(setup);
    core::Progress progress("Making the program", static_cast<double>(schedule.frames));
    assets::WavReader mix(setup.mix);
    media::ProgramEncoder encoder(encoding_of(setup, mix));

    const host::Sink encode = [&](const render::Picture& picture) {
        const auto stride = static_cast<int>(picture.stride);
        encoder.add_picture({{picture.luma, picture.chroma}, {stride, stride}});
        progress.advance(1);
    };
    const render::ViewSetup view{.width = static_cast<std::uint32_t>(setup.width),
                                 .height = static_cast<std::uint32_t>(setup.height),
                                 .camera = stage_of(setup).camera,
                                 .background = night,
                                 .glow = glow};
    const auto [tally, device] = host::run_to_file(client, schedule, view, encode);
    encoder.finish();

    ProgramRecord record{.device = device,
                         .frames = static_cast<std::int64_t>(tally.frames),
                         .mean_frame_ms = 1000 * tally.total_frame_s / static_cast<double>(tally.frames),
                         .worst_frame_ms = 1000 * tally.worst_frame_s};
    record.lowerings.insert(tally.lowerings.begin(), tally.lowerings.end());
    record.deferrals.insert(tally.deferrals.begin(), tally.deferrals.end());
    record.deferrals.insert(tally.rejections.begin(), tally.rejections.end());
    return record;
}

ProgramRecord write_spectrum_program(const SpectrumProgramSetup& setup) {
    return write_program(setup, *make_spectrum_client(setup));
}

}  // namespace fieldloom::clients::room
