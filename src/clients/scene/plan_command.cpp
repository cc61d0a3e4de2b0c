#include <fmt/format.h>
#include <getopt.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "fieldloom/core/command.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/message_pack.hpp"
#include "fieldloom/evidence/offers.hpp"
#include "fieldloom/scene/scene.hpp"

namespace fieldloom::clients::scene {
namespace {

constexpr std::string_view usage = R"(Say how each claim of a scene would be drawn, or why not. It needs no GPU.
Usage: fieldloom plan SCENE.toml [OPTION...]

Options:
  --json       Print {"planned":[{"claim","backend"}],"deferred":[{"claim","reason"}]}
  --time S     Plan the frame at S seconds (default: 0)
  --debug      Include calibration and debug claims, which the program picture leaves out
  -h, --help   Print this
)";

struct Options {
    std::filesystem::path scene;
    bool json = false;
    bool help = false;
    double time_s = 0;
    evidence::PurposeFilter filter;
};

[[noreturn]] void refuse(std::string_view why) {
    throw core::BadInput(fmt::format("{}; 'fieldloom plan --help' lists the options", why));
}

double parse_time(std::string_view text) {
    double time_s = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), time_s);
    if (error != std::errc{} || end != text.end() || !(time_s >= 0 && time_s <= 1e12)) {
        refuse(fmt::format("--time: '{}' is not a number of seconds", text));
    }
    return time_s;
}

Options parse(int argc, char** argv) {
    constexpr std::array<option, 5> known{{{"json", no_argument, nullptr, 'j'},
                                           {"time", required_argument, nullptr, 't'},
                                           {"debug", no_argument, nullptr, 'd'},
                                           {"help", no_argument, nullptr, 'h'}}};
    Options options;
    for (int letter = 0; (letter = getopt_long(argc, argv, ":h", known.data(), nullptr)) != -1;) {
        if (letter == '?') refuse(fmt::format("there is no option '{}'", argv[optind - 1]));
        if (letter == ':') refuse(fmt::format("{} needs a value", argv[optind - 1]));
        if (letter == 't') options.time_s = parse_time(optarg);
        if (letter == 'd') options.filter.bits = 0xFF;
        options.json |= letter == 'j';
        options.help |= letter == 'h';
    }
    if (options.help) return options;
    if (optind + 1 != argc) refuse("give one scene file");
    options.scene = argv[optind];
    return options;
}

struct Outcome {
    evidence::Key claim;
    std::string_view word;
};
using Outcomes = std::vector<Outcome>;

std::string quoted(std::string_view text) {
    const std::string json = core::to_json(text);
    return json.substr(0, json.rfind('"') + 1);
}

std::string as_json(const Outcomes& outcomes, std::string_view name) {
    std::vector<std::string> objects;
    for (const auto& [claim, word] : outcomes)
        objects.push_back(fmt::format(R"({{"claim":{},"{}":"{}"}})", quoted(claim), name, word));
    return fmt::format("[{}]", fmt::join(objects, ","));
}

core::ExitCode plan_command(int argc, char** argv) {
    const Options options = parse(argc, argv);
    if (options.help) {
        fmt::print("{}", usage);
        return core::ExitCode::done;
    }
    fieldloom::scene::Inputs inputs;
    const auto scene = fieldloom::scene::read_scene(options.scene, inputs);
    evidence::Frame frame{.time_s = options.time_s};
    scene->state(frame);
    evidence::Planner planner;
    const evidence::Plan& plan = planner.plan(frame, evidence::built_in_offers, {options.filter, scene->budget});

    Outcomes planned;
    Outcomes deferred;
    for (const evidence::Packet& packet : plan.packets) {
        planned.push_back({frame.claims[packet.claim].id, evidence::built_in_offers[packet.offer].lowering});
    }
    for (const auto& [claim, reason] : plan.deferred) deferred.push_back({frame.claims[claim].id, name_of(reason)});
    if (options.json) {
        fmt::print("{{\"planned\":{},\"deferred\":{}}}\n", as_json(planned, "backend"), as_json(deferred, "reason"));
        return core::ExitCode::done;
    }
    for (const auto& [claim, lowering] : planned) fmt::print("planned   {:<23}{}\n", lowering, quoted(claim));
    for (const auto& [claim, reason] : deferred) fmt::print("deferred  {:<23}{}\n", reason, quoted(claim));
    const evidence::Counts& counts = plan.counts;
    fmt::print("{} requested, {} dispatched, {} truncated, {} invalid\n", counts.requested, counts.dispatched,
               counts.truncated, counts.invalid);
    return core::ExitCode::done;
}

}  // namespace
}  // namespace fieldloom::clients::scene

int fieldloom_command(int argc, char** argv) noexcept {
    return fieldloom::core::run_guarded([&] { return fieldloom::clients::scene::plan_command(argc - 1, argv + 1); });
}
