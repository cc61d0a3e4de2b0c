// The entry point of run, new, watch, stop and state.
#include <fmt/core.h>

#include "fieldloom/bus/setup.hpp"
#include "fieldloom/core/command_line.hpp"
#include "fieldloom/core/message_pack.hpp"
#include "fieldloom/core/module.hpp"
#include "fieldloom/core/state_store.hpp"
#include "fieldloom/core/text.hpp"
#include "fieldloom/develop/new_project.hpp"
#include "fieldloom/develop/records.hpp"
#include "fieldloom/develop/watch.hpp"
#include "fieldloom/live/run.hpp"

namespace fieldloom::develop {
namespace {

using core::Option;
using core::OptionValue;

live::LinkAddress link_address(OptionValue value) {
    live::LinkAddress link;
    if (const std::size_t colon = value.text.rfind(':'); colon != std::string::npos) {
        const std::size_t brackets = value.text.starts_with('[') && colon >= 2 ? 1 : 0;
        link.address = value.text.substr(brackets, colon - 2 * brackets);
        value.text.erase(0, colon + 1);
    }
    link.port = static_cast<std::uint16_t>(value.whole_number(0, 65535));
    // Not an option, which every user of the machine could read in the list of processes.
    if (const char* token = std::getenv("FIELDLOOM_TOKEN")) link.token = token;
    return link;
}

std::filesystem::path file_ending_in(const char* extension, const OptionValue& value) {
    std::filesystem::path path = value.text;
    if (core::extension_of(path) != extension) value.refuse(fmt::format("a {} file", extension));
    return path;
}

/// Those of run's options that watch has too, and hands on.
std::vector<Option> host_options(live::RunOptions& options) {
    const auto set_size = [&](const OptionValue& value) {
        const OptionValue::Size size = value.size(16, 8192);
        options.width = size.width;
        options.height = size.height;
    };
    return {{"headless", "", "Open no window and play no sound", [&](auto&) { options.headless = true; }},
            {"size", "WxH", "Of the window or the picture (default: 1280x720)", set_size},
            {"fps", "N", "Frames a second (default: the display's rate, or 60)",
             [&](auto& v) { options.fps = v.number(1, 1000); }},
            {"link", "[ADDRESS:]PORT", "Let other programs connect; port 0 takes a free one",
             [&](auto& v) { options.link = link_address(v); }},
            {"obs", "", "Publish the picture and the sound to OBS, in real time",
             [&](auto&) { options.bus = options.bus.value_or(bus::default_name); }},
            {"bus", "NAME", "The same, on a bus of this name (default: program)",
             [&](auto& v) { options.bus = bus::checked_name(v.text); }},
            {"validate", "", "Run Vulkan's validation layer, and fail if it speaks",
             [&](auto&) { options.validate = true; }}};
}

core::ExitCode run_command(int argc, char** argv) {
    live::RunOptions options;
    core::CommandLine line{
        "Host aquarium, a scene's .toml file or a client module, and reload its files when they are saved.",
        "NAME|FILE", 1, 1, host_options(options)};
    const auto check_device = [](const OptionValue& value) {
        if (value.text != "gpu") value.refuse("gpu, which is all that 'run' has; without a GPU it is lavapipe");
    };
    const std::vector<Option> own{
        {"frames", "N", "End after N frames", [&](auto& v) { options.frames = v.whole_number(1, 1'000'000'000); }},
        {"seconds", "S", "End after S seconds of the world's time",
         [&](auto& v) { options.seconds = v.number(0.001, 1e9); }},
        {"state", "FILE", "Resume from this file and save to it (default: the client's own; none if headless)",
         [&](auto& v) { options.state = v.text; }},
        {"screenshot", "F.png", "Write the last frame",
         [&](auto& v) { options.screenshot = file_ending_in(".png", v); }},
        {"sound", "F.wav", "Write the sound", [&](auto& v) { options.sound = file_ending_in(".wav", v); }},
        {"receipt", "F.json", "With --obs, keep a record of the frames and of what OBS takes",
         [&](auto& v) { options.receipt = file_ending_in(".json", v); }},
        {"root", "DIR", "The module's shaders and assets (default: where it was built)",
         [&](auto& v) { options.root = v.text; }},
        {"device", "gpu", "Clients are always drawn with Vulkan", check_device},
        {"watched", "", "", [&](auto&) { options.watched = true; }}};
    line.options.insert(line.options.end(), own.begin(), own.end());
    const auto words = core::parse_command_line(line, argc, argv);
    if (!words) return core::ExitCode::done;
    options.client = words->front();
    void* entry = core::load_entry("live", "fieldloom_run", "'run'");
    return static_cast<core::ExitCode>(reinterpret_cast<decltype(&fieldloom_run)>(entry)(options));
}

core::ExitCode watch_command(int argc, char** argv) {
    WatchOptions options;
    live::RunOptions host;
    core::CommandLine line{"Run a project that 'fieldloom new' made, and rebuild and reload it whenever it is saved.",
                           "DIR", 1, 1, host_options(host)};
    for (Option& option : line.options) {
        option.take = [&options, check = option.take, is_flag = option.value.empty()](const OptionValue& value) {
            check(value);
            options.host_options.push_back(fmt::format("--{}{}{}", value.option, is_flag ? "" : "=", value.text));
        };
    }
    line.options.push_back({"state", "FILE", "Resume from this file and save to it (default: the project's own)",
                            [&](auto& v) { options.state = v.text; }});
    line.options.push_back(
        {"reopen", "", "Start from the last good build, without building", [&](auto&) { options.reopen = true; }});
    const auto words = core::parse_command_line(line, argc, argv);
    if (!words) return core::ExitCode::done;
    options.project = words->front();
    options.headless = host.headless;
    return watch(options);
}

core::ExitCode stop_command(int argc, char** argv) {
    bool headless = false;
    bool visible = false;
    const auto words =
        core::parse_command_line({"End what watch started, for one project or for all, and nothing else.",
                                  "[DIR]",
                                  0,
                                  1,
                                  {{"headless", "", "Only runs without a window", [&](auto&) { headless = true; }},
                                   {"visible", "", "Only runs with a window", [&](auto&) { visible = true; }}}},
                                 argc, argv);
    if (words) stop_watches(words->empty() ? "" : words->front(), headless || !visible, visible || !headless);
    return core::ExitCode::done;
}

core::ExitCode new_command(int argc, char** argv) {
    const auto words = core::parse_command_line(
        {"Start a client project in a new or empty folder: one C++ file, one shader and one texture.", "DIR", 1, 1},
        argc, argv);
    if (words) make_project(words->front());
    return core::ExitCode::done;
}

core::ExitCode state_command(int argc, char** argv) {
    const auto words =
        core::parse_command_line({"Print a state file of run or watch as JSON.", "FILE", 1, 1}, argc, argv);
    if (words) fmt::print("{}\n", core::to_json(core::read_state(words->front())));
    return core::ExitCode::done;
}

}  // namespace
}  // namespace fieldloom::develop

int fieldloom_command(int argc, char** argv) noexcept {
    using namespace fieldloom::develop;
    return fieldloom::core::run_guarded([&] {
        const std::string_view word = argv[1];
        if (word == "run") return run_command(argc, argv);
        if (word == "watch") return watch_command(argc, argv);
        if (word == "stop") return stop_command(argc, argv);
        return word == "new" ? new_command(argc, argv) : state_command(argc, argv);
    });
}
