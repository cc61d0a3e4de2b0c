#include "fieldloom/live/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "fieldloom/core/command_line.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/module.hpp"
#include "fieldloom/core/stop_signals.hpp"
#include "fieldloom/core/text.hpp"
#include "fieldloom/live/session.hpp"
#include "fieldloom/live/watchdog.hpp"

namespace fieldloom::live {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr double longest_step_s = 0.25;          // After a stall the world goes on from where it was.
constexpr std::int64_t frames_for_a_still = 32;  // Enough for the resolve to settle.
constexpr std::size_t frames_remembered = 4096;

/// Replaces a built-in's name with its module, and returns the name to show.
std::string find_client(RunOptions& options) {
    const fs::path built_in = core::module_path("clients") / (options.client + ".so");
    if (options.client.find('/') == std::string::npos && fs::exists(built_in)) {
        if (options.root.empty())
            options.root = fs::canonical(core::program_prefix() / "share/fieldloom" / options.client);
        return std::exchange(options.client, built_in);
    }
    if (options.client == "room") {
        throw core::BadInput(
            "the room has its own command: 'fieldloom room RIG.toml' live, or 'fieldloom room FOLDER'");
    }
    if (options.client == "optics") throw core::BadInput("optics runs from a scene file: 'fieldloom run SCENE.toml'");
    if (fs::is_directory(options.client)) {
        throw core::BadInput(
            fmt::format("{} is a folder; 'fieldloom watch' builds and runs a project", options.client));
    }
    if (!fs::is_regular_file(options.client)) {
        throw core::BadInput(
            fmt::format("'{}' is neither a built-in client, such as aquarium, nor a file", options.client));
    }
    if (core::extension_of(options.client) == ".toml") {
        options.scene = std::exchange(options.client, core::module_path("scene.so"));
        return fs::path(options.scene).filename();
    }
    return (options.root.empty() ? fs::path(options.client) : options.root).filename();
}

/// A damaged state is moved aside, which must not befall some other file of the user's.
void check_state(const fs::path& path) {
    const bool is_ours = !path.has_extension() || path.extension() == ".msgpack" || fs::exists(path.string() + ".good");
    if (is_ours || !fs::exists(path)) return;
    try {
        core::read_state(path);
    } catch (const core::BadInput&) {
        throw core::BadInput(fmt::format("--state: {} is not a state file; name a new one", path.string()));
    }
}

void check_files(const RunOptions& options) {
    if (!options.receipt.empty() && !options.bus) throw core::BadInput("--receipt needs --obs");
    const std::array<fs::path, 2> inputs{options.client, options.scene};
    core::check_outputs(std::array{options.state, options.screenshot, options.sound, options.receipt}, inputs);
    check_state(options.state);
}

/// Headless with an end and no bus, time goes by in equal steps, as fast as it can. Otherwise it follows the wall
/// clock. False if a signal cut short a run that was to go on: one with an end, or one that `watch` keeps.
bool play_out(Session& session, const RunOptions& options) {
    const bool is_batch = options.headless && options.has_an_end() && !options.bus;
    const double period_s = 1 / options.fps.value_or(session.refresh_hz());
    const auto period = std::chrono::duration_cast<Clock::duration>(Seconds(period_s));
    std::vector<double> costs_ms;
    Clock::time_point due = Clock::now();
    Clock::time_point last = due - period;
    double played_s = 0;
    std::int64_t frames = 0;
    const auto is_done = [&] {
        return frames == options.frames || (options.seconds && played_s + period_s / 2 > *options.seconds);
    };
    while (frames == 0 || !(is_done() || session.ended() || core::stop_requested())) {
        if (!is_batch) std::this_thread::sleep_until(due);
        const Clock::time_point now = Clock::now();
        due = std::max(due + period, now);
        const double passed_s = Seconds(now - std::exchange(last, now)).count();
        const double step_s = is_batch ? period_s : std::min(passed_s, std::max(longest_step_s, period_s));
        const double cost_ms = session.step(step_s, passed_s - step_s);
        if (costs_ms.size() < frames_remembered) costs_ms.emplace_back();
        costs_ms[frames++ % frames_remembered] = cost_ms;
        played_s += step_s;
    }
    const auto middle = costs_ms.begin() + std::ssize(costs_ms) / 2;
    std::ranges::nth_element(costs_ms, middle);
    core::log(core::Severity::note, fmt::format("{} frame{} on {}; the median took {:.3f} ms", frames,
                                                frames == 1 ? "" : "s", session.device_name(), *middle));
    return is_done() || session.ended() || !(options.has_an_end() || options.watched);
}

core::ExitCode run(RunOptions options) {
    const std::string name = find_client(options);
    check_files(options);
    if (!options.scene.empty() && options.headless && !options.screenshot.empty() && !options.has_an_end() &&
        !options.link && !options.bus) {
        options.frames = frames_for_a_still;
    }
    if (options.state.empty() && !options.headless && options.scene.empty())
        options.state = core::state_folder_of(options.client) / "state.msgpack";
    core::catch_stop_signals();
    std::optional<core::Channel> parent;
    std::optional<Watchdog> watchdog;
    if (options.watched) watchdog.emplace(parent.emplace(core::Descriptor(parent_descriptor)));

    Session session(options, name, parent ? &*parent : nullptr);
    const bool is_whole = play_out(session, options);
    const core::ExitCode code = session.finish();
    return code == core::ExitCode::done && !is_whole ? core::ExitCode::partial : code;
}

}  // namespace
}  // namespace fieldloom::live

int fieldloom_run(const fieldloom::live::RunOptions& options) noexcept {
    return fieldloom::core::run_guarded([&] { return fieldloom::live::run(options); });
}
