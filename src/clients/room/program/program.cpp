#include "fieldloom/clients/room/program/program.hpp"

#include <algorithm>
#include <cmath>

#include "fieldloom/assets/wav.hpp"
#include "fieldloom/clients/room/program/parts.hpp"
#include "fieldloom/core/progress.hpp"
#include "fieldloom/media/program_encoder.hpp"

namespace fieldloom::clients::room {

host::Schedule schedule_of(const ProgramSetup& setup) {
    const double step_s = static_cast<double>(setup.format.rate.denominator) / setup.format.rate.numerator;
    const double frames = std::max(1.0, std::ceil(setup.range.duration_s() / step_s - 1e-6));
    return {setup.range.start_s, step_s, static_cast<std::uint64_t>(frames)};
}

ProgramRecord write_program(const ProgramSetup& setup, host::Client& client, const std::filesystem::path& output) {
    const host::Schedule schedule = schedule_of(setup);
    const ProgramFormat& format = setup.format;
    core::Progress progress("Making the program", static_cast<double>(schedule.frames));
    assets::WavReader mix(setup.mix);
    const std::int64_t first_frame = std::llround((setup.range.start_s - setup.stems_start_s) * mix.sample_rate());
    media::ProgramEncoder encoder({.output = output,
                                   .width = format.width,
                                   .height = format.height,
                                   .rate_numerator = format.rate.numerator,
                                   .rate_denominator = format.rate.denominator,
                                   .layout = media::PictureLayout::nv12,
                                   .sound_rate = mix.sample_rate(),
                                   .sound_channels = mix.channels(),
                                   .read_sound = [&](std::int64_t frame, std::span<float> interleaved) {
                                       mix.read(first_frame + frame, interleaved);
                                   }});
    const host::Sink encode = [&](const render::Picture& picture) {
        const auto stride = static_cast<int>(picture.stride);
        encoder.add_picture({{picture.luma, picture.chroma}, {stride, stride}});
        progress.advance(1);
    };
    const render::ViewSetup view = program_view(setup.lanes.size(), extent_of(format.width, format.height));
    const host::FileRun run = host::run_to_file(client, schedule, view, encode);
    encoder.finish();
    return record_of(run);
}

}  // namespace fieldloom::clients::room
