#include "fieldloom/develop/records.hpp"

#include <fmt/core.h>

#include <csignal>
#include <functional>
#include <map>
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

struct Process {
    pid_t id = 0;
    std::string birth;

    bool lives() const { return id > 1 && core::birth_of(id) == birth; }
};

/// Those of a watch that still run, in the order in which to end them.
std::vector<Process> recorded_in(const fs::path& home) {
    std::istringstream record(core::read_file(home / record_name).value_or(""));
    std::vector<Process> processes;
    if (std::string line; !std::getline(record, line) || line != first_line) return processes;
    for (Process process; record >> process.id >> process.birth;) {
        if (process.lives()) processes.push_back(process);
    }
    return processes;
}

void end_together(std::vector<Process> processes) {
    const auto any_left = [&] { return std::erase_if(processes, std::not_fn(&Process::lives)), !processes.empty(); };
    for (const int signal_number : {SIGTERM, SIGKILL}) {
        if (!any_left()) return;
        for (const Process& process : processes) kill(process.id, signal_number);
        const auto deadline = std::chrono::steady_clock::now() + patience;
        while (any_left() && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(2ms);
    }
    if (any_left()) throw core::Failure(fmt::format("process {} does not end", processes.front().id));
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
    std::vector<fs::path> homes;
    std::map<std::size_t, std::vector<Process>>
        rounds;  // All the watches first, or they would start their hosts again.
    for (const fs::path& folder : folders) {
        for (const bool mode : {true, false}) {
            if (!(mode ? headless : visible)) continue;
            const std::vector<Process> processes = recorded_in(folder / mode_name(mode));
            for (std::size_t place = 0; place < processes.size(); ++place) rounds[place].push_back(processes[place]);
            if (!processes.empty()) homes.push_back(folder / mode_name(mode));
        }
    }
    for (const auto& [place, processes] : rounds) end_together(processes);
    for (const fs::path& home : homes) {
        core::log(core::Severity::note, fmt::format("stopped the watch whose log is {}", (home / "log").string()));
    }
    if (homes.empty()) core::log(core::Severity::note, "nothing that watch started is running");
}

}  // namespace fieldloom::develop
