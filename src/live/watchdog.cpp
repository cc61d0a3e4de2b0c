#include "fieldloom/live/watchdog.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <limits>
#include <sstream>
#include <utility>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/process.hpp"

namespace fieldloom::live {
namespace {

using namespace std::chrono_literals;

struct PhaseTraits {
    std::string_view place;
    double most_s;
};

// Limits count the watchdog's own ticks, so a suspended machine or a debugger's pause is no hang.
constexpr std::chrono::duration<double> tick = 100ms;
constexpr double never = std::numeric_limits<double>::infinity();
constexpr std::array<PhaseTraits, 6> phases{{{"in the host", never},
                                             {"while the module was loading", 3},
                                             {"in the client's constructor", 3},
                                             {"in the client's frame", 0.85},
                                             {"in the client's destructor", 0.85},
                                             {"while drawing", 20}}};

std::atomic<Phase> current_phase = Phase::hosting;
std::atomic<const char*> current_module = "";
std::atomic<std::uint64_t> phase_changes = 0;
std::atomic<double> hastened_s = never;
std::atomic<Timer> current_timer = Timer::wall;

// Reported in place of a signal's number, when we raise the signal ourselves.
constexpr int hung = -1;
constexpr int exited = -2;
std::atomic<int> own_cause = 0;

/// Sends "failed PHASE CAUSE OFFSET...", and the module's path on a second line.
void report_and_die(int signal_number) {
    std::array<void*, 48> stack{};
    const int depth = backtrace(stack.data(), stack.size());
    static std::array<char, 8192> report;
    const int cause = own_cause != 0 ? own_cause.load() : signal_number;
    char* end = fmt::format_to(report.data(), "failed {} {}", static_cast<int>(current_phase.load()), cause);
    // This handler and the kernel's trampoline come first, then the failing instruction, then return addresses.
    for (int level = 2; level < depth; ++level) {
        Dl_info info{};
        if (dladdr(stack[level], &info) == 0 || std::strcmp(info.dli_fname, current_module) != 0) continue;
        const std::ptrdiff_t offset = static_cast<char*>(stack[level]) - static_cast<char*>(info.dli_fbase);
        end = fmt::format_to(end, " {:#x}", offset - (level > 2 ? 1 : 0));
    }
    end = fmt::format_to_n(end, 4096, "\n{}", current_module.load()).out;
    send(parent_descriptor, report.data(), end - report.data(), MSG_DONTWAIT | MSG_NOSIGNAL);
    // A core dump of a process this size would take longer than the restart may.
    _exit(128 + signal_number);
}

/// A client that calls exit() would otherwise pass for a closed window.
void catch_exit() {
    if (*current_module.load() == '\0') return;
    own_cause = exited;
    std::abort();
}

void catch_crashes() {
    std::atexit(catch_exit);
    std::array<void*, 1> stack{};
    backtrace(stack.data(), stack.size());  // The first call allocates, which a handler must not.
    static std::array<char, 1 << 17> spare_stack;
    const stack_t spare{.ss_sp = spare_stack.data(), .ss_size = spare_stack.size()};
    sigaltstack(&spare, nullptr);
    struct sigaction action {};
    action.sa_handler = report_and_die;
    action.sa_flags = SA_ONSTACK | SA_RESETHAND;
    for (const int signal_number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP}) {
        sigaction(signal_number, &action, nullptr);
    }
}

void keep_watch(const std::stop_token& stop, const core::Channel& parent, pthread_t frame_thread) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleeper;
    std::uint64_t seen = 0;
    double wall_s = 0;
    double timed_s = 0;
    std::clock_t used = std::clock();
    while (!sleeper.wait_for(lock, stop, tick, [&] { return stop.stop_requested(); })) {
        parent.send("beat");
        const std::clock_t used_before = std::exchange(used, std::clock());
        const double processor_s = static_cast<double>(used - used_before) / CLOCKS_PER_SEC;
        wall_s += tick.count();
        timed_s += current_timer == Timer::processor ? std::min(processor_s, tick.count()) : tick.count();
        const bool is_late =
            wall_s > phases.at(static_cast<std::size_t>(current_phase.load())).most_s || timed_s > hastened_s;
        if (const std::uint64_t changes = phase_changes; std::exchange(seen, changes) != changes) {
            wall_s = timed_s = 0;
        } else if (is_late) {
            own_cause = hung;
            pthread_kill(frame_thread, SIGABRT);
            return;  // If the signal does not end it, the silence will.
        }
    }
}

/// The innermost of the places that is in the client's own source.
std::string source_line(const std::string& module, std::istream& offsets) {
    const core::Descriptor output = core::memory_file();
    core::ChildSetup setup{{"addr2line", "--inlines", "--exe", module}, {{output.get(), STDOUT_FILENO}}};
    for (std::string offset; offsets >> offset;) setup.arguments.push_back(offset);
    try {
        core::Child(setup).wait(500ms);
    } catch (const core::Failure&) {
        return {};  // Without binutils the phase must do.
    }
    std::istringstream lines(core::contents_of(output));
    for (std::string line; std::getline(lines, line);) {
        const bool is_library = line.starts_with("/usr/include") || line.find("/include/fieldloom/") != line.npos;
        if (!is_library && line.find('?') == line.npos) return ", at " + line.substr(0, line.find(" (discriminator"));
    }
    return {};
}

std::string describe_cause(int cause) {
    const char* signal_name = cause > 0 ? sigabbrev_np(cause) : nullptr;
    if (signal_name != nullptr) return fmt::format("crashed with SIG{}", signal_name);
    return cause == exited ? "called exit()" : "hung";
}

}  // namespace

PhaseScope::PhaseScope(Phase phase, const char* module)
    : outer_phase_(current_phase), outer_module_(current_module.exchange(module)) {
    hasten_phase(never, Timer::wall);
    current_phase = phase;
}

PhaseScope::~PhaseScope() {
    hasten_phase(never, Timer::wall);
    current_phase = outer_phase_;
    current_module = outer_module_;
}

void hasten_phase(double seconds, Timer timer) {
    ++phase_changes;  // First, so that the time already spent is never held against the new limit.
    current_timer = timer;
    hastened_s = seconds;
}

Watchdog::Watchdog(const core::Channel& parent) : thread_(keep_watch, std::cref(parent), pthread_self()) {
    catch_crashes();
}

Crash read_crash_report(const std::string& report) {
    const std::size_t line_end = report.find('\n');
    std::istringstream words(report.substr(0, line_end));
    std::size_t phase = 0;
    int cause = 0;
    words >> phase >> cause;
    phase = phase < phases.size() ? phase : 0;
    const std::string module = report.substr(line_end + 1);
    return {static_cast<Phase>(phase), fmt::format("{} {}{}", describe_cause(cause), phases.at(phase).place,
                                                   module.empty() ? "" : source_line(module, words))};
}

}  // namespace fieldloom::live
