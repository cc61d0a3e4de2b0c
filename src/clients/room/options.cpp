#include "fieldloom/clients/room/options.hpp"
#include "fieldloom/bus/setup.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cmath>

#include "fieldloom/clients/room/typed.hpp"
#include "fieldloom/core/error.hpp"

namespace fieldloom::clients::room {
namespace {

constexpr int smallest_side = 16;
constexpr int largest_side = 8192;
constexpr int most_threads = 4096;
constexpr int most_frames = 100'000'000;
constexpr double furthest_offset_s = 24 * 3600;

Options::Offset parse_offset(const std::string& text) {
    const std::size_t equals = text.rfind('=');
    if (equals == std::string::npos) throw core::BadInput(fmt::format("--offset: '{}' is not FILE=SECONDS", text));
    const double start_s = parse_time("--offset", text.substr(equals + 1));
    if (std::abs(start_s) > furthest_offset_s) {
        throw core::BadInput(fmt::format("--offset: '{}' is more than 24 hours from the reference", text));
    }
    return {text.substr(0, equals), start_s};
}

PictureSize parse_size(std::string_view text) {
    const std::size_t cross = std::min(text.find('x'), text.size());
    const auto side = [&](std::string_view digits) {
        const double value = parse_number(digits).value_or(0);
        if (value < smallest_side || value > largest_side || std::fmod(value, 2) != 0) {
            throw core::BadInput(fmt::format("--size: '{}' is not WIDTHxHEIGHT in even numbers from {} to {}", text,
                                             smallest_side, largest_side));
        }
        return static_cast<int>(value);
    };
    return {side(text.substr(0, cross)), side(text.substr(std::min(cross + 1, text.size())))};
}

int parse_count(std::string_view option, std::string_view text, int most) {
    const double count = parse_number(text).value_or(0);
    if (count < 1 || count > most || count != std::floor(count)) {
        throw core::BadInput(fmt::format("{}: '{}' is not a whole number from 1 to {}", option, text, most));
    }
    return static_cast<int>(count);
}

using Handler = std::function<void(const std::string&)>;

CLI::Option* add(CLI::App& app, const char* name, const char* value, const char* help, const Handler& handler) {
    return app.add_option(name, CLI::callback_t{}, help)->type_name(value)->each(handler);
}

void add_common_options(CLI::App& app, Options& options) {
    add(app, "inputs", "FILE|FOLDER", "Recordings, or folders to search for them",
        [&](const std::string& text) { options.inputs.emplace_back(text); })
        ->required()
        ->expected(1, -1)
        ->allow_extra_args();
    add(app, "-o,--out", "DIR", "Folder for the results", [&](const std::string& text) {
        options.out = text;
    })->required(options.command == Options::Command::sync);
    add(app, "--reference", "FILE", "The recording whose clock the others follow",
        [&](const std::string& text) { options.reference = text; });
    add(app, "--offset", "FILE=SECONDS", "Place a file by hand: it starts SECONDS after the reference",
        [&](const std::string& text) { options.offsets.push_back(parse_offset(text)); })
        ->take_all();
    add(app, "--threads", "N", "Use at most N cores (default: all)",
        [&](const std::string& text) { options.threads = parse_count("--threads", text, most_threads); });
    app.add_flag("--headless")->description("Open no window; with files there never is one");
}

void add_program_options(CLI::App& app, Options& options) {
    add(app, "--shot", "FILE=MIC,...", "The microphones whose talkers a camera shows", [&](const std::string& text) {
        options.shots.push_back(text);
    })->take_all();
    add(app, "--wide", "FILE", "A camera that shows everyone", [&](const std::string& text) {
        options.wide.push_back(text);
    })->take_all();
    add(app, "--size", "WxH", "Picture size (default: the main camera's, or 1280x720)",
        [&](const std::string& text) { options.size = parse_size(text); });
    add(app, "--fps", "N", "Frames a second (default: the main camera's, or 30)",
        [&](const std::string& text) { options.rate = parse_rate(text); });
    add(app, "--from", "TIME", "Start the program here, counted from the start of the stems",
        [&](const std::string& text) { options.from_s = parse_time("--from", text); });
    add(app, "--to", "TIME", "End the program here",
        [&](const std::string& text) { options.to_s = parse_time("--to", text); });
    // CLI11 runs handlers in the order they were added, so --from is known by now.
    add(app, "--seconds", "TIME", "End the program after this long", [&](const std::string& text) {
        const double length_s = parse_time("--seconds", text);
        if (length_s <= 0) throw core::BadInput("--seconds must be more than 0");
        options.to_s = options.from_s.value_or(0) + length_s;
    })->excludes("--to");
    add(app, "--frames", "N", "End the program after N frames",
        [&](const std::string& text) { options.frames = parse_count("--frames", text, most_frames); });
    add(app, "--device", "cpu|gpu", "gpu (default) is Vulkan, lavapipe included; cpu shows only cameras",
        [&](const std::string& text) {
            if (text != "cpu" && text != "gpu")
                throw core::BadInput(fmt::format("--device: '{}' is not cpu or gpu", text));
            options.vulkan = text == "gpu";
        });
    app.add_flag_callback(
        "--no-video", [&] { options.video = false; }, "Write everything but the program video");
    app.add_flag_callback(
        "--obs", [&] { options.bus = bus::default_name; }, "Then play it all to OBS in real time; needs no --out");
    add(app, "--bus", "NAME", "The same, on a bus of this name (default: program)",
        [&](const std::string& text) { options.bus = bus::checked_name(text); });
}

void add_sound_options(CLI::App& app, SoundOptions& sound) {
    add(app, "--loudness", "LUFS", "Of the mix (default: -16)", [&](const std::string& text) {
        using audio::dsp::highest_loudness_lufs, audio::dsp::lowest_loudness_lufs;
        sound.loudness_lufs = parse_number(text).value_or(0);
        if (sound.loudness_lufs < lowest_loudness_lufs || sound.loudness_lufs > highest_loudness_lufs) {
            throw core::BadInput(fmt::format("--loudness: '{}' is not a number from {} to {}", text,
                                             lowest_loudness_lufs, highest_loudness_lufs));
        }
    });
    app.add_flag_callback(
        "--separate", [&] { sound.separate = true; }, "Take each talker out of the others' microphones");
    add(app, "--calibration", "DIR", "Correct the responses that 'calibrate' measured",
        [&](const std::string& text) { sound.calibration = text; });
    add(app, "--response", "MIC=FILE", "Correct a response given as rows of hertz and decibels",
        [&](const std::string& text) { sound.responses.push_back(text); })
        ->take_all();
    add(app, "--patch", "MIC=FILE", "Run a Faust patch on a microphone", [&](const std::string& text) {
        sound.patches.push_back(text);
    })->take_all();
    CLI::Option* bed = app.add_flag_callback(
        "--bed", [&] { sound.bed = true; }, "Also write an AmbiX bed and its stereo fold-down");
    add(app, "--position", "MIC=X,Y,Z", "Where a talker is in the bed, in metres",
        [&](const std::string& text) { sound.positions.push_back(text); })
        ->take_all()
        ->needs(bed);
    add(app, "--listener", "X,Y,Z", "Where the bed is heard from (default: amid the talkers)",
        [&](const std::string& text) { sound.viewpoint.position = parse_position("--listener", text); })
        ->needs(bed);
    add(app, "--facing", "DEGREES", "Which way the listener faces, counter-clockwise from +X",
        [&](const std::string& text) {
            const auto degrees = parse_number(text);
            if (!degrees) throw core::BadInput(fmt::format("--facing: '{}' is not a number", text));
            sound.viewpoint.facing_degrees = *degrees;
        })
        ->needs(bed);
}

}  // namespace

audio::dsp::Position parse_position(std::string_view option, std::string_view text) {
    audio::dsp::Position position{};
    std::string_view rest = text;
    for (std::size_t axis = 0; axis < position.size(); ++axis) {
        rest.remove_prefix(std::min(rest.find_first_not_of(" +"), rest.size()));
        const std::size_t comma = rest.find(',');
        const auto value = parse_number(rest.substr(0, comma));
        if (!value) break;
        position[axis] = *value;
        if (comma == std::string_view::npos && axis > 0) return position;
        rest.remove_prefix(std::min(comma, rest.size() - 1) + 1);
    }
    throw core::BadInput(fmt::format("{}: '{}' is not X,Y,Z in metres", option, text));
}

std::optional<Options> parse_options(int argc, const char* const* argv) {
    const std::string word = argv[1];
    Options options{.command = word == "room" ? Options::Command::room : Options::Command::sync};
    const bool is_room = options.command == Options::Command::room;
    CLI::App app(is_room ? "Turn recordings into stems, a mix, a program video and timelines for an editor."
                         : "Line up recordings of one scene as drift-free stems. The first of several files is the "
                           "reference.",
                 "fieldloom " + word);
    add_common_options(app, options);
    if (is_room) add_sound_options(app, options.sound);
    if (is_room) add_program_options(app, options);
    try {
        app.parse(argc - 1, argv + 1);
    } catch (const CLI::CallForHelp&) {
        fmt::print("{}", app.help());
        return std::nullopt;
    } catch (const CLI::ParseError& problem) {
        throw core::BadInput(fmt::format("{}; 'fieldloom {} --help' lists the options", problem.what(), word));
    }
    if (is_room && app.count("--out") == 0 && !options.bus) {
        throw core::BadInput("--out or --obs is required; 'fieldloom room --help' lists the options");
    }
    if (app.count("--out") > 0 && options.out.empty()) throw core::BadInput("--out needs a folder");
    if (options.bus && !options.vulkan)
        throw core::BadInput("--obs needs --device gpu, which without a GPU is lavapipe");
    if (options.from_s.value_or(0) < 0) throw core::BadInput("--from cannot be negative");
    if (options.to_s && *options.to_s <= options.from_s.value_or(0)) throw core::BadInput("--to must be after --from");
    return options;
}

}  // namespace fieldloom::clients::room
