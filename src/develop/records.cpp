#include "fieldloom/develop/records.hpp"

#include <fmt/core.h>

#include <csignal>
#include <sstream>
#include <thread>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/files.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/process.hpp"

namespace fieldloom::develop {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::string_view record_name = "processes";
constexpr std::string_view first_line = "format = 1";
constexpr auto patience = 5s;

const char* mode_name(bool headless) {
    return headless ? "headless" : "visible";
}

/// Whether there was such a process to end.
bool end_process(pid_t process, const std::string& birth) {
    const auto lives = [&] { return process > 1 && core::birth_of(process) == birth; };
    if (!lives()) return false;
    for (const int signal_number : {SIGTERM, SIGKILL}) {
        if (lives()) kill(process, signal_number);
        const auto deadline = std::chrono::steady_clock::now() + patience;
        while (lives() && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(10ms);
    }
    if (lives()) throw core::Failure(fmt::format("process {} does not end", process));
    return true;
}

bool stop_recorded(const fs::path& home) {
    std::istringstream record(core::read_file(home / record_name).value_or(""));
    std::string line;
    if (!std::getline(record, line) || line != first_line) return false;
    bool stopped = false;
    pid_t process = 0;
    for (std::string birth; record >> process >> birth;) stopped |= end_process(process, birth);
    if (stopped)
        core::log(core::Severity::note, fmt::format("stopped the watch whose log is {}", (home / "log").string()));
    return stopped;
}

}  // namespace

fs::path watch_home(const fs::path& project, bool headless) {
    return core::state_folder_of(project) / mode_name(headless);
}

void record_processes(const fs::path& home, std::span<const pid_t> processes) {
    std::string record = fmt::format("{}\n", first_line);
    for (const pid_t process : processes) {
        if (const std::string birth = core::birth_of(process); !birth.empty()) {
            record += fmt::format("{} {}\n", process, birth);
        }
    }
    core::replace_file(home / record_name, record);
}

void stop_watches(const fs::path& project, bool headless, bool visible) {
    std::vector<fs::path> folders;
    if (!project.empty()) {
        if (!fs::is_directory(project)) throw core::BadInput(fmt::format("there is no folder {}", project.string()));
        folders.push_back(core::state_folder_of(project));
    } else if (fs::is_directory(core::state_home())) {
        folders.assign(fs::directory_iterator(core::state_home()), {});
    }
    bool stopped = false;
    for (const fs::path& folder : folders) {
        if (headless) stopped |= stop_recorded(folder / mode_name(true));
        if (visible) stopped |= stop_recorded(folder / mode_name(false));
    }
    if (!stopped) core::log(core::Severity::note, "nothing that watch started is running");
}

}  // namespace fieldloom::develop
