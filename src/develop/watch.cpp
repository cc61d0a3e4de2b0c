#include "fieldloom/develop/watch.hpp"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <sstream>
#include <utility>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/module.hpp"
#include "fieldloom/core/state_store.hpp"
#include "fieldloom/core/stop_signals.hpp"
#include "fieldloom/develop/builder.hpp"
#include "fieldloom/develop/records.hpp"
#include "fieldloom/develop/supervisor.hpp"
#include "fieldloom/live/trial.hpp"

namespace fieldloom::develop {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto tick = 100ms;
constexpr auto engine_quiet = 500ms;  // An install writes its files one after another.

/// Follows the files of the host and of the contract.
class EngineWatcher {
public:
    explicit EngineWatcher(const fs::path& prefix)
        : files_{prefix / "bin/fieldloom",
                 core::module_path("live.so"),
                 core::module_path("link.so"),
                 core::module_path("window.so"),
                 core::module_path("trial"),
                 core::module_path("libfieldloom_core.a"),
                 prefix / "include/fieldloom/sdk/client.hpp"},
          settled_(stamps()),
          seen_(settled_) {}

    /// True once for each change, when it has settled.
    bool changed() {
        const auto now = std::chrono::steady_clock::now();
        const Stamps current = stamps();
        if (std::exchange(seen_, current) != current) seen_since_ = now;
        const bool is_whole = std::ranges::count(current, core::FileStamp{}) == 0;
        return is_whole && now - seen_since_ >= engine_quiet && std::exchange(settled_, current) != current;
    }

private:
    using Stamps = std::vector<core::FileStamp>;

    Stamps stamps() const {
        Stamps stamps(files_.size());
        std::ranges::transform(files_, stamps.begin(), core::stamp_of);
        return stamps;
    }

    std::vector<fs::path> files_;
    Stamps settled_;
    Stamps seen_;
    std::chrono::steady_clock::time_point seen_since_;
};

/// A build's output without Ninja's own lines, and only the errors in it.
std::pair<std::string, std::string> sift(const std::string& output) {
    std::istringstream lines(output);
    std::string kept;
    std::string errors;
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with("FAILED: ")) {
            std::getline(lines, line);  // The command.
        } else if (!line.starts_with("ninja: ") || line.starts_with("ninja: error")) {
            kept += line + "\n";
            if (line.find("error") != line.npos || line.starts_with("CMake Error")) errors += line + "\n";
        }
    }
    return {kept, errors};
}

class Watch {
public:
    Watch(const WatchOptions& options, const fs::path& project, const fs::path& home)
        : project_(project),
          state_(options.state),
          journal_(home / "log"),
          slots_(home / "slots"),
          watcher_(project),
          engine_(prefix_),
          builder_(project, home / "build", prefix_),
          supervisor_({prefix_ / "bin/fieldloom", project, home, options.host_options}, slots_, journal_),
          tried_(watcher_.look()),
          hosted_assets_(tried_.assets) {
        if (options.reopen && !slots_.last_good()) {
            throw core::BadInput(fmt::format("{} has no good build to reopen", options.project.string()));
        }
        journal_.say(fmt::format("note: watching {}; its state and log are in {}", project.string(), home.string()));
        if (options.reopen) {
            supervisor_.open_last_good();
        } else {
            builder_.start(tried_.code, false);
        }
    }

    core::ExitCode run() {
        while (!core::stop_requested()) {
            const std::chrono::milliseconds unsettled = watcher_.unsettled_for();
            if (const std::optional<BuildResult> result = builder_.finished()) deliver(*result);
            if (unsettled == 0ms && !builder_.busy()) follow_changes();
            if (const std::optional<core::ExitCode> code = supervisor_.tend()) return *code;
            std::array<pollfd, 3> waits{
                {{watcher_.descriptor(), POLLIN}, {builder_.descriptor(), POLLIN}, {supervisor_.descriptor(), POLLIN}}};
            poll(waits.data(), waits.size(), (unsettled > 0ms ? std::min(unsettled, tick) : tick).count());
        }
        return core::ExitCode::done;
    }

private:
    void follow_changes() {
        const Sources before = std::exchange(tried_, watcher_.look());
        const bool engine_changed = engine_.changed();
        engine_is_new_ |= engine_changed;
        if (engine_changed || std::exchange(overtaken_, false) || tried_.code != before.code ||
            tried_.assets != before.assets) {
            builder_.start(tried_.code, engine_changed);
        } else if (tried_.shaders != before.shaders) {
            supervisor_.shaders_changed();
        }
    }

    void deliver(const BuildResult& result) {
        // A build of sources that have since changed may hold a mixture of old and new.
        overtaken_ = watcher_.look().code != tried_.code;
        if (overtaken_) return;
        const auto [output, errors] = sift(result.output);
        if (result.module.empty()) {
            journal_.say(output + "error: the build failed; waiting for a change");
            supervisor_.show(errors.empty() ? "the build failed" : errors);
            return supervisor_.open_last_good();
        }
        const Slots::Slot slot = slots_.add(result.module, project_, tried_.shaders);
        journal_.say(fmt::format("{}note: built slot {} in {:.3f} s", output, slot, result.seconds));
        const bool restart = engine_is_new_ || hosted_assets_ != tried_.assets;
        // A new host would try it too, but by then the old one and its window would be gone.
        if (const std::string fault = restart ? live::try_module(slots_.module_of(slot), project_, saved()) : "";
            !fault.empty()) {
            const std::string text = fmt::format("slot {} is refused: it {}", slot, fault);
            journal_.say("error: " + text);
            return supervisor_.show(text);
        }
        hosted_assets_ = tried_.assets;
        engine_is_new_ = false;
        supervisor_.show("");
        supervisor_.offer(slot, restart);
    }

    core::Value::Map saved() const {
        try {
            return core::read_state(state_)["documents"].map();
        } catch (const core::BadInput&) {
            return {};  // Missing or damaged, which is for the host to deal with.
        }
    }

    fs::path prefix_ = core::program_prefix();
    fs::path project_;
    fs::path state_;
    Journal journal_;
    Slots slots_;
    SourceWatcher watcher_;
    EngineWatcher engine_;
    Builder builder_;
    Supervisor supervisor_;
    Sources tried_;  ///< As they were when the last build began.
    Digest hosted_assets_;
    bool engine_is_new_ = false;  ///< Newer than the running host.
    bool overtaken_ = false;
};

}  // namespace

core::ExitCode watch(const WatchOptions& options) {
    if (!fs::exists(options.project / "CMakeLists.txt")) {
        throw core::BadInput(
            fmt::format("{} has no CMakeLists.txt; 'fieldloom new' makes a project", options.project.string()));
    }
    const fs::path project = fs::canonical(options.project);
    const fs::path home = watch_home(project, options.headless);
    fs::create_directories(home);
    const core::Descriptor lock = core::try_lock(home / "lock");
    if (!lock)
        throw core::BadInput(fmt::format("{} is being watched already; 'fieldloom stop' ends that", project.string()));
    core::catch_stop_signals();

    WatchOptions complete = options;
    if (complete.state.empty()) complete.state = home / "state.msgpack";
    complete.host_options.push_back("--state=" + complete.state.string());
    return Watch(complete, project, home).run();
}

}  // namespace fieldloom::develop
