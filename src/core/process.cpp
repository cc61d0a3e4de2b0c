#include "fieldloom/core/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <sstream>
#include <thread>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/files.hpp"

namespace fieldloom::core {
namespace {

[[noreturn]] void fail(std::string_view deed, int error) {
    throw Failure(fmt::format("cannot {}: {}", deed, std::strerror(error)));
}

}  // namespace

Child::Child(const ChildSetup& setup) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    int highest = STDERR_FILENO;
    for (const auto& [ours, theirs] : setup.descriptors) {
        posix_spawn_file_actions_adddup2(&actions, ours, theirs);
        highest = std::max(highest, theirs);
    }
    // Libraries open sockets that would otherwise be inherited, and a child would keep our port bound.
    posix_spawn_file_actions_addclosefrom_np(&actions, highest + 1);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

    std::vector<std::string> arguments = setup.arguments;
    std::vector<char*> pointers(arguments.size() + 1);
    std::ranges::transform(arguments, pointers.begin(), [](std::string& argument) { return argument.data(); });
    const int error = posix_spawnp(&id_, pointers.front(), &actions, &attributes, pointers.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) fail("start " + arguments.front(), error);
}

Child::~Child() {
    if (outcome_) return;
    signal(SIGKILL);
    while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
    }
}

void Child::signal(int signal_number) const {
    // Until it has been waited for, its id cannot pass to another process.
    if (!outcome_) kill(-id_, signal_number);
}

std::optional<int> Child::wait(std::chrono::milliseconds patience) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (!outcome_) {
        if (int status = 0; waitpid(id_, &status, WNOHANG) == id_) {
            outcome_ = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
        } else if (std::chrono::steady_clock::now() >= deadline) {
            break;
        } else {
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
    }
    return outcome_;
}

std::string describe_outcome(int outcome) {
    if (outcome >= 0) return fmt::format("exited with code {}", outcome);
    const char* name = sigabbrev_np(-outcome);
    return name != nullptr ? fmt::format("was ended by SIG{}", name) : fmt::format("was ended by signal {}", -outcome);
}

Descriptor memory_file(std::string_view contents) {
    Descriptor file(memfd_create("fieldloom", MFD_CLOEXEC));
    if (!file || pwrite(file.get(), contents.data(), contents.size(), 0) != std::ssize(contents)) {
        fail("make a file in memory", errno);
    }
    return file;
}

std::string contents_of(const Descriptor& file) {
    return read_file(fmt::format("/proc/self/fd/{}", file.get())).value_or("");
}

std::string birth_of(pid_t process) {
    const std::string status = read_file(fmt::format("/proc/{}/stat", process)).value_or("");
    // The name may hold anything. After it come the state, and 19 fields later the start time: see proc(5).
    std::istringstream fields(status.substr(status.rfind(')') + 1));
    std::array<std::string, 20> field;
    for (std::string& each : field) fields >> each;
    if (!fields || field.front() == "Z") return {};
    return field.back() + "@" + read_file("/proc/sys/kernel/random/boot_id").value_or("").substr(0, 36);
}

}  // namespace fieldloom::core
