#include <fmt/format.h>

#include "fieldloom/core/command.hpp"
#include "fieldloom/core/command_line.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/message_pack.hpp"
#include "fieldloom/evidence/offers.hpp"
#include "fieldloom/scene/scene.hpp"

namespace fieldloom::clients::scene {
namespace {

struct Outcome {
    evidence::Key claim;
    std::string_view word;
};
using Outcomes = std::vector<Outcome>;

std::string as_json(const Outcomes& outcomes, std::string_view name) {
    std::vector<std::string> objects;
    for (const auto& [claim, word] : outcomes)
        objects.push_back(fmt::format(R"({{"claim":{},"{}":"{}"}})", core::to_json(claim), name, word));
    return fmt::format("[{}]", fmt::join(objects, ","));
}

core::ExitCode plan_command(int argc, char** argv) {
    evidence::Frame frame;
    evidence::PurposeFilter filter;
    bool is_json = false;
    using Value = const core::OptionValue&;
    const auto words = core::parse_command_line(
        {"Say how each claim of a scene would be drawn, or why not. It needs no GPU.",
         "SCENE.toml",
         1,
         1,
         {{"json", "", R"(Print {"planned":[{"claim","backend"}],"deferred":[{"claim","reason"}]})",
           [&](Value) { is_json = true; }},
          {"time", "S", "Plan the frame at S seconds (default: 0)",
           [&](Value value) { frame.time_s = value.number(0, 1e12); }},
          {"debug", "", "Include calibration and debug claims, which the program picture leaves out",
           [&](Value) { filter.bits = 0xFF; }}}},
        argc, argv);
    if (!words) return core::ExitCode::done;
    fieldloom::scene::Inputs inputs;
    const auto scene = fieldloom::scene::read_scene(words->front(), inputs);
    for (const std::string& warning : scene->warnings) core::log(core::Severity::warning, warning);
    scene->state(frame);
    evidence::Planner planner;
    const evidence::Plan& plan = planner.plan(frame, evidence::built_in_offers, {filter, scene->budget});

    Outcomes planned;
    Outcomes deferred;
    for (const evidence::Packet& packet : plan.packets) {
        planned.push_back({frame.claims[packet.claim].id, evidence::built_in_offers[packet.offer].lowering});
    }
    for (const auto& [claim, reason] : plan.deferred) deferred.push_back({frame.claims[claim].id, name_of(reason)});
    if (is_json) {
        fmt::print("{{\"planned\":{},\"deferred\":{}}}\n", as_json(planned, "backend"), as_json(deferred, "reason"));
        return core::ExitCode::done;
    }
    for (const auto& [claim, lowering] : planned) fmt::print("planned   {:<23}{}\n", lowering, core::to_json(claim));
    for (const auto& [claim, reason] : deferred) fmt::print("deferred  {:<23}{}\n", reason, core::to_json(claim));
    const evidence::Counts& counts = plan.counts;
    fmt::print("{} requested, {} dispatched, {} truncated, {} invalid\n", counts.requested, counts.dispatched,
               counts.truncated, counts.invalid);
    return core::ExitCode::done;
}

}  // namespace
}  // namespace fieldloom::clients::scene

int fieldloom_command(int argc, char** argv) noexcept {
    return fieldloom::core::run_guarded([&] { return fieldloom::clients::scene::plan_command(argc, argv); });
}
