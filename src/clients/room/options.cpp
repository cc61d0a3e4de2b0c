#include "fieldloom/clients/room/options.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fieldloom/bus/setup.hpp"
#include "fieldloom/clients/room/sync/typed.hpp"
#include "fieldloom/core/error.hpp"

namespace fieldloom::clients::room {
namespace {

using core::OptionValue;

auto appending_to(std::vector<std::string>& texts) {
    return [&texts](const OptionValue& value) { texts.push_back(value.text); };
}

/// `of_bed` gets the name of an option that means nothing without --bed.
std::vector<core::Option> sound_options(SoundOptions& sound, std::string_view& of_bed) {
    return {
        {"loudness", "LUFS", "Of the mix (default: -16)",
         [&](const OptionValue& value) {
             sound.loudness_lufs = value.number(audio::dsp::lowest_loudness_lufs, audio::dsp::highest_loudness_lufs);
         }},
        {"separate", "", "Take each talker out of the others' microphones",
         [&](const OptionValue&) { sound.separate = true; }},
        {"calibration", "DIR", "Correct the responses that 'calibrate' measured",
         [&](const OptionValue& value) { sound.calibration = value.text; }},
        {"response", "MIC=FILE", "Correct a response given as rows of hertz and decibels",
         appending_to(sound.responses)},
        {"patch", "MIC=FILE", "Run a Faust patch on a microphone", appending_to(sound.patches)},
        {"bed", "", "Also write an AmbiX bed and its stereo fold-down", [&](const OptionValue&) { sound.bed = true; }},
        {"position", "MIC=X,Y,Z", "Where a talker is in the bed, in metres",
         [&](const OptionValue& value) {
             of_bed = value.option;
             sound.positions.push_back(value.text);
         }},
        {"listener", "X,Y,Z", "Where the bed is heard from (default: amid the talkers)",
         [&](const OptionValue& value) {
             of_bed = value.option;
             sound.viewpoint.position = parse_position("--listener", value.text);
         }},
        {"facing", "DEGREES", "Which way the bed's listener faces, counter-clockwise from +X",
         [&](const OptionValue& value) {
             of_bed = value.option;
             const auto degrees = parse_number(value.text);
             if (!degrees) value.refuse("a number");
             sound.viewpoint.facing_degrees = degrees.value_or(0);
         }}};
}

std::vector<core::Option> program_options(Options& options, std::optional<double>& length_s) {
    return {
        {"shot", "FILE=MIC,...", "The microphones whose talkers a camera shows", appending_to(options.shots)},
        {"wide", "FILE", "A camera that shows everyone", appending_to(options.wide)},
        {"size", "WxH", "Picture size (default: the main camera's, or 1280x720)",
         [&](const OptionValue& value) { options.size = value.size(16, 8192, 2); }},
        {"fps", "N", "Frames a second (default: the main camera's, or 30)",
         [&](const OptionValue& value) { options.rate = parse_rate(value.text); }},
        {"from", "TIME", "Start the program here, counted from the start of the stems",
         [&](const OptionValue& value) { options.from_s = parse_time("--from", value.text); }},
        {"to", "TIME", "End the program here",
         [&](const OptionValue& value) { options.to_s = parse_time("--to", value.text); }},
        {"seconds", "TIME", "Or end it after this long",
         [&](const OptionValue& value) { length_s = parse_time("--seconds", value.text); }},
        {"frames", "N", "End the program after N frames",
         [&](const OptionValue& value) { options.frames = value.whole_number(1, 100'000'000); }},
        {"device", "cpu|gpu", "gpu (default) is Vulkan, lavapipe included; cpu shows only cameras",
         [&](const OptionValue& value) {
             options.vulkan = value.choice({"cpu", "gpu"}) == 1;
         }},
        {"no-video", "", "Write everything but the program video", [&](const OptionValue&) { options.video = false; }},
        {"obs", "", "Then play it all to OBS in real time; needs no --out",
         [&](const OptionValue&) { options.bus = options.bus.value_or(bus::default_name); }},
        {"bus", "NAME", "The same, on a bus of this name (default: program)",
         [&](const OptionValue& value) { options.bus = bus::checked_name(value.text); }}};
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

std::optional<Options> parse_options(int argc, char** argv) {
    constexpr std::string_view summary =
        "Turn recordings into stems, a mix, a program video and timelines for an editor.";
    Options options;
    std::string_view of_bed;
    std::optional<double> length_s;
    std::vector<core::Option> own = sound_options(options.sound, of_bed);
    std::ranges::move(program_options(options, length_s), std::back_inserter(own));
    if (!parse_sync_options(summary, own, argc, argv, options)) return std::nullopt;

    if (options.out.empty() && !options.bus) {
        throw core::BadInput("room needs --out DIR, a folder for the results, or --obs");
    }
    if (!of_bed.empty() && !options.sound.bed) throw core::BadInput(fmt::format("--{} requires --bed", of_bed));
    if (length_s && options.to_s) throw core::BadInput("give --seconds or --to, not both");
    if (length_s && *length_s <= 0) throw core::BadInput("--seconds must be more than 0");
    if (length_s) options.to_s = options.from_s.value_or(0) + *length_s;
    if (options.bus && !options.vulkan)
        throw core::BadInput("--obs needs --device gpu, which without a GPU is lavapipe");
    if (options.from_s.value_or(0) < 0) throw core::BadInput("--from cannot be negative");
    if (options.to_s && *options.to_s <= options.from_s.value_or(0)) throw core::BadInput("--to must be after --from");
    return options;
}

}  // namespace fieldloom::clients::room
