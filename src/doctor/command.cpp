// The entry point of doctor.
#include "fieldloom/core/command.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fieldloom/core/command_line.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/doctor/obs_checks.hpp"
#include "fieldloom/gpu/identity.hpp"
#include "fieldloom/sound/graph.hpp"

namespace fieldloom::doctor {
namespace {

using enum Finding::Verdict;

Finding check_vulkan() {
    try {
        const gpu::Device device;
        if (gpu::sharing_identity(device)) return {"Vulkan", ok, device.name() + ", which can share images"};
        return {"Vulkan", note, device.name() + " cannot share images, so OBS gets them through shared memory."};
    } catch (const core::Failure& failure) {
        return {"Vulkan", problem, failure.what()};
    }
}

Finding check_pipewire() {
    try {
        sound::connect();
        return {"PipeWire", ok, "running"};
    } catch (const core::Failure& failure) {
        return {"PipeWire", problem,
                fmt::format("{}. Microphones and loudspeakers need it; files and OBS do not.\nInstall the packages "
                            "pipewire and wireplumber, then run: systemctl --user start pipewire wireplumber",
                            failure.what())};
    }
}

void print(const Finding& finding) {
    std::string text;
    for (const char letter : finding.text) text += letter == '\n' ? fmt::format("\n{:19}", "") : std::string(1, letter);
    const char* verdict = finding.verdict == ok ? "ok" : finding.verdict == note ? "note" : "PROBLEM";
    fmt::print("{:<10}{:<9}{}\n", finding.subject, verdict, text);
}

core::ExitCode run(int argc, char** argv) {
    bool install = false;
    const core::CommandLine line{
        .summary = "Check Vulkan, PipeWire, OBS and its plugin, and say how to fix what is missing.",
        .options = {{"install-obs-plugin", "", "First install the plugin for this user, under XDG_CONFIG_HOME",
                     [&](const core::OptionValue&) { install = true; }}}};
    if (!core::parse_command_line(line, argc, argv)) return core::ExitCode::done;
    std::vector<Finding> findings = check_obs(install);
    findings.insert(findings.begin(), {check_vulkan(), check_pipewire()});
    std::ranges::for_each(findings, print);
    const bool is_well = std::ranges::count(findings, problem, &Finding::verdict) == 0;
    return install || is_well ? core::ExitCode::done : core::ExitCode::failed;
}

}  // namespace
}  // namespace fieldloom::doctor

int fieldloom_command(int argc, char** argv) noexcept {
    return fieldloom::core::run_guarded([&] { return fieldloom::doctor::run(argc, argv); });
}
