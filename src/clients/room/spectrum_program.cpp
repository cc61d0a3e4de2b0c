#include "fieldloom/clients/room/spectrum_program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fieldloom/assets/wav.hpp"
#include "fieldloom/clients/room/program_parts.hpp"
#include "fieldloom/clients/room/stem_feed.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/progress.hpp"
#include "fieldloom/media/program_encoder.hpp"

namespace fieldloom::clients::room {
namespace {

using fieldloom::room::Window;

/// Reads the stems into the window as the spectrum needs them.
class SpectrumClient final : public host::Client {
public:
    SpectrumClient(const SpectrumProgramSetup& setup, const host::Schedule& schedule) {
        std::vector<std::string> names;
        for (const ProgramLane& lane : setup.lanes) {
            StemFeed& feed = feeds_.emplace_back(lane, setup.stems_start_s, setup.from_s);
            window_.add_stream(feed.describe(fmt::format("stem/{}", names.size()), {}, schedule.step_s));
            names.push_back(lane.name);
        }
        picture_.emplace(window_, names, extent_of(setup.width, setup.height), schedule);
    }

    void state(std::uint64_t frame_number, evidence::Frame& frame) override {
        for (std::size_t lane = 0; lane < feeds_.size(); ++lane) {
            feeds_[lane].fill(window_.streams()[lane], picture_->bridge().needs_until_s(frame_number));
        }
        picture_->bridge().map(frame_number, frame);
        picture_->claim(frame);
    }

private:
    std::vector<StemFeed> feeds_;
    Window window_;
    std::optional<SpectrumPicture> picture_;
};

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
    return std::make_unique<SpectrumClient>(setup, schedule_of(setup));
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
    const render::ViewSetup view = program_view(setup.lanes.size(), extent_of(setup.width, setup.height));
    const host::FileRun run = host::run_to_file(client, schedule, view, encode);
    encoder.finish();
    return record_of(run);
}

ProgramRecord write_spectrum_program(const SpectrumProgramSetup& setup) {
    return write_program(setup, *make_spectrum_client(setup));
}

}  // namespace fieldloom::clients::room
