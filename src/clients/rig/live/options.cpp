#include "fieldloom/clients/rig/live/options.hpp"

#include "fieldloom/bus/setup.hpp"
#include "fieldloom/clients/room/sync/typed.hpp"
#include "fieldloom/core/command_line.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/thread_limit.hpp"

namespace fieldloom::clients::rig {

std::optional<LiveOptions> parse_live_options(int argc, char** argv) {
    using core::OptionValue;
    LiveOptions options;
    std::optional<OptionValue::Size> size;
    std::optional<double> fps;
    std::optional<std::int64_t> frames;
    const core::CommandLine line{
        "Put a rig's live devices on one timeline, as stems, a mix and a program video.",
        "RIG.toml",
        1,
        1,
        {{"out", "DIR", "Record into this folder, or into a new one inside it if it holds a recording",
          [&](const OptionValue& value) {
              if (value.text.empty()) value.refuse("a folder");
              options.out = value.text;
          },
          'o'},
         {"inspect", "ID",
          "At the end, print the field's claims with that id, or on that sensor or calibration; with a recording's "
          "folder for RIG.toml, at once",
          [&](const OptionValue& value) { options.inspect = value.text; }},
         {"headless", "", "Open no window", [&](const OptionValue&) { options.headless = true; }},
         {"obs", "", "Publish the program, the cameras, the stems, the mix and the bed to OBS",
          [&](const OptionValue&) { options.bus = options.bus.value_or(bus::default_name); }},
         {"bus", "NAME", "The same, on a bus of this name (default: program)",
          [&](const OptionValue& value) { options.bus = bus::checked_name(value.text); }},
         {"seconds", "TIME", "End after this long (default: at Ctrl-C, or with the last file)",
          [&](const OptionValue& value) {
              options.seconds = files::parse_time("--seconds", value.text);
              if (*options.seconds <= 0 || *options.seconds > 1e8) value.refuse("a time from 0 to three years");
          }},
         {"frames", "N", "End after N frames",
          [&](const OptionValue& value) { frames = value.whole_number(1, 100'000'000); }},
         {"size", "WxH", "Picture size (default: the rig's, or 1280x720)",
          [&](const OptionValue& value) { size = value.size(16, 8192, 2); }},
         {"fps", "N", "Frames a second (default: the rig's, or 30)",
          [&](const OptionValue& value) { fps = files::parse_rate(value.text).hz(); }},
         {"no-video", "", "Make no program video; implies --headless",
          [&](const OptionValue&) { options.video = false; }},
         {"device", "cpu|gpu", "gpu (default) is Vulkan, lavapipe included; cpu shows only cameras",
          [&](const OptionValue& value) {
              options.vulkan = value.choice({"cpu", "gpu"}) == 1;
          }},
         core::threads_option(options.thread_limit, "Decode, draw and encode on at most N cores (default: all)")}};
    const auto arguments = core::parse_command_line(line, argc, argv);
    if (!arguments) return std::nullopt;
    if (const std::filesystem::path path = arguments->front();
        options.inspect && (is_directory(path) || path.extension() == ".json")) {
        options.stored_field = path;
        return options;
    }
    options.headless |= !options.video;
    if (!options.vulkan && !options.headless)
        throw core::BadInput("the window needs --device gpu; --headless needs none");
    if (options.bus && !options.vulkan)
        throw core::BadInput("--obs needs --device gpu, which without a GPU is lavapipe");

    options.rig = room::read_rig(arguments->front());
    if (options.bus) options.rig.pace = room::Pace::real_time;
    options.rig.field.enabled |= options.inspect.has_value();
    room::RigProgram& program = options.rig.program;
    if (size) program = {size->width, size->height, program.fps};
    program.fps = media::FrameRate::nearest(fps.value_or(program.fps)).hz();
    if (frames) options.seconds = std::min(options.seconds.value_or(1e9), static_cast<double>(*frames) / program.fps);
    return options;
}

}  // namespace fieldloom::clients::rig
