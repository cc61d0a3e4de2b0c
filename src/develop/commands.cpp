// The entry point of run, new, watch, stop and state.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <charconv>

#include "fieldloom/bus/setup.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/message_pack.hpp"
#include "fieldloom/core/module.hpp"
#include "fieldloom/core/state_store.hpp"
#include "fieldloom/develop/new_project.hpp"
#include "fieldloom/develop/records.hpp"
#include "fieldloom/develop/watch.hpp"
#include "fieldloom/live/run.hpp"

namespace fieldloom::develop {
namespace {

using Handler = std::function<void(const std::string&)>;

template <class Number>
Number parse(std::string_view what, std::string_view text, Number lowest, Number highest) {
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size() || !(value >= lowest && value <= highest)) {
        throw core::BadInput(fmt::format("{}: '{}' is not a {} from {} to {}", what, text,
                                         std::integral<Number> ? "whole number" : "number", lowest, highest));
    }
    return value;
}

net::ServerSetup parse_link(std::string_view text) {
    net::ServerSetup setup;
    if (const std::size_t colon = text.rfind(':'); colon != std::string_view::npos) {
        const std::size_t brackets = text.starts_with('[') && colon >= 2 ? 1 : 0;
        setup.address = text.substr(brackets, colon - 2 * brackets);
        text.remove_prefix(colon + 1);
    }
    setup.port = parse<std::uint16_t>("--link's port", text, 0, 65535);
    // Not an option, which every user of the machine could read in the list of processes.
    if (const char* token = std::getenv("FIELDLOOM_TOKEN")) setup.token = token;
    return setup;
}

std::string with_extension(std::string_view option, const std::string& path, std::string_view extension) {
    if (CLI::detail::to_lower(path).ends_with(extension)) return path;
    throw core::BadInput(fmt::format("{}: '{}' does not end in {}", option, path, extension));
}

class CommandLine {
public:
    CommandLine(int argc, char** argv, const char* summary)
        : argc_(argc), argv_(argv), app_(summary, fmt::format("fieldloom {}", argv[1])) {}

    CLI::Option* add(const char* name, const char* value, const char* help, const Handler& handler) {
        return app_.add_option(name, CLI::callback_t{}, help)->type_name(value)->each(handler);
    }

    CLI::Option* add_path(const char* name, const char* value, const char* help, std::filesystem::path& path) {
        return add(name, value, help, [&](const std::string& text) { path = text; });
    }

    CLI::Option* add_flag(const char* name, const char* help, bool& flag) {
        return add_flag(name, help, [&] { flag = true; });
    }

    CLI::Option* add_flag(const char* name, const char* help, const std::function<void()>& handler) {
        return app_.add_flag_callback(name, handler, help);
    }

    /// False if only help was asked for.
    bool parse() {
        try {
            app_.parse(argc_ - 1, argv_ + 1);
            return true;
        } catch (const CLI::CallForHelp&) {
            fmt::print("{}", app_.help());
            return false;
        } catch (const CLI::ParseError& problem) {
            throw core::BadInput(fmt::format("{}; 'fieldloom {} --help' lists the options", problem.what(), argv_[1]));
        }
    }

private:
    int argc_;
    char** argv_;
    CLI::App app_;
};

/// Those of run's options that watch has too, and hands on.
std::vector<CLI::Option*> add_host_options(CommandLine& line, live::RunOptions& options) {
    const auto set_size = [&](std::string_view text) {
        const std::size_t cross = text.find('x');
        if (cross == std::string_view::npos)
            throw core::BadInput(fmt::format("--size: '{}' is not WIDTHxHEIGHT", text));
        options.width = parse("--size's width", text.substr(0, cross), 16, 8192);
        options.height = parse("--size's height", text.substr(cross + 1), 16, 8192);
    };
    return {line.add_flag("--headless", "Open no window and play no sound", options.headless),
            line.add("--size", "WxH", "Of the window or the picture (default: 1280x720)", set_size),
            line.add("--fps", "N", "Frames a second (default: the display's rate, or 60)",
                     [&](const std::string& text) { options.fps = parse("--fps", text, 1.0, 1000.0); }),
            line.add("--link", "[ADDRESS:]PORT", "Let other programs connect; port 0 takes a free one",
                     [&](const std::string& text) { options.link = parse_link(text); }),
            line.add_flag("--obs", "Publish the picture and the sound to OBS, in real time",
                          [&] { options.bus = options.bus.value_or(bus::default_name); }),
            line.add("--bus", "NAME", "The same, on a bus of this name (default: program)",
                     [&](const std::string& text) { options.bus = bus::checked_name(text); }),
            line.add_flag("--validate", "Run Vulkan's validation layer, and fail if it speaks", options.validate)};
}

core::ExitCode run_command(int argc, char** argv) {
    live::RunOptions options;
    CommandLine line(argc, argv, "Host a client. Its shaders, and a module given by path, reload when they are saved.");
    line.add("client", "NAME|FILE", "aquarium, a scene's .toml file or a client module",
             [&](const std::string& text) { options.client = text; })
        ->required();
    add_host_options(line, options);
    line.add("--frames", "N", "End after N frames",
             [&](const std::string& text) { options.frames = parse("--frames", text, 1, 1'000'000'000); });
    line.add("--seconds", "S", "End after S seconds of the world's time",
             [&](const std::string& text) { options.seconds = parse("--seconds", text, 0.001, 1e9); });
    line.add_path("--state", "FILE",
                  "Resume from this file and save to it (default: the client's own; none if headless)", options.state);
    line.add("--screenshot", "F.png", "Write the last frame",
             [&](const std::string& text) { options.screenshot = with_extension("--screenshot", text, ".png"); });
    line.add("--sound", "F.wav", "Write the sound",
             [&](const std::string& text) { options.sound = with_extension("--sound", text, ".wav"); });
    line.add("--receipt", "F.json", "With --obs, keep a record of the frames and of what OBS takes",
             [&](const std::string& text) { options.receipt = with_extension("--receipt", text, ".json"); });
    line.add_path("--root", "DIR", "The module's shaders and assets (default: where it was built)", options.root);
    line.add("--device", "gpu", "Clients are always drawn with Vulkan", [](const std::string& text) {
        if (text != "gpu") throw core::BadInput("--device: 'run' has only gpu, which without a GPU is lavapipe");
    });
    line.add_flag("--watched", "", options.watched)->group("");
    if (!line.parse()) return core::ExitCode::done;
    void* entry = core::load_entry("live", "fieldloom_run", "'run'");
    return static_cast<core::ExitCode>(reinterpret_cast<decltype(&fieldloom_run)>(entry)(options));
}

core::ExitCode watch_command(int argc, char** argv) {
    WatchOptions options;
    live::RunOptions host;
    CommandLine line(argc, argv, "Run a client project, and rebuild and reload it whenever it is saved.");
    line.add_path("project", "DIR", "A folder that 'fieldloom new' made, or one like it", options.project)->required();
    const std::vector<CLI::Option*> handed_on = add_host_options(line, host);
    line.add_path("--state", "FILE", "Resume from this file and save to it (default: the project's own)",
                  options.state);
    line.add_flag("--reopen", "Start from the last good build, without building", options.reopen);
    if (!line.parse()) return core::ExitCode::done;
    options.headless = host.headless;
    for (const CLI::Option* option : handed_on) {
        if (option->count() > 0) options.host_options.push_back(option->get_name() + "=" + option->results().back());
    }
    return watch(options);
}

core::ExitCode stop_command(int argc, char** argv) {
    std::filesystem::path project;
    bool headless = false;
    bool visible = false;
    CommandLine line(argc, argv, "End what watch started, and nothing else.");
    line.add_path("project", "DIR", "Only for this project (default: all)", project);
    line.add_flag("--headless", "Only runs without a window", headless);
    line.add_flag("--visible", "Only runs with a window", visible);
    if (line.parse()) stop_watches(project, headless || !visible, visible || !headless);
    return core::ExitCode::done;
}

core::ExitCode new_command(int argc, char** argv) {
    std::filesystem::path folder;
    CommandLine line(argc, argv, "Start a client project: one C++ file, one shader and one texture.");
    line.add_path("folder", "DIR", "A new or empty folder", folder)->required();
    if (line.parse()) make_project(folder);
    return core::ExitCode::done;
}

core::ExitCode state_command(int argc, char** argv) {
    std::filesystem::path file;
    CommandLine line(argc, argv, "Print a state file as JSON.");
    line.add_path("file", "FILE", "As written by run or watch", file)->required();
    if (line.parse()) fmt::print("{}\n", core::to_json(core::read_state(file)));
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
