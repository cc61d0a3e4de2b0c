#include "fieldloom/core/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <sstream>
#include <thread>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/files.hpp"

namespace fieldloom::core {
namespace {

std::atomic<bool> stop_flag = false;
std::atomic<std::chrono::steady_clock::time_point> first_stop_signal;

/// Code that hangs never reads the flag, so the user may insist. Signals that come together, as from timeout(1), are
/// one.
void note_stop_signal(int signal_number) {
    const auto now = std::chrono::steady_clock::now();
    if (!stop_flag) first_stop_signal = now;
    stop_flag = true;
    if (now - first_stop_signal.load() < std::chrono::seconds(1)) return;
    std::signal(signal_number, SIG_DFL);
    std::raise(signal_number);
}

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

std::pair<Channel, Channel> Channel::open() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) fail("open a socket", errno);
    return {Channel(Descriptor(ends[0])), Channel(Descriptor(ends[1]))};
}

std::optional<Channel> Channel::connect(const std::filesystem::path& socket_path) {
    // By way of a descriptor, since an address has room for only 107 bytes of path.
    const Descriptor file(::open(socket_path.c_str(), O_PATH | O_CLOEXEC));
    if (!file) return std::nullopt;
    sockaddr_un address{.sun_family = AF_UNIX};
    fmt::format_to(address.sun_path, "/proc/self/fd/{}", file.get());
    Descriptor line(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (::connect(line.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return std::nullopt;
    return Channel(std::move(line));
}

void Channel::send(std::string_view word, std::string_view rest) const {
    const std::string message = fmt::format("{} {}", word, rest);
    ::send(descriptor(), message.data(), std::min(message.size(), longest_message), MSG_DONTWAIT | MSG_NOSIGNAL);
}

std::optional<Channel::Message> Channel::receive() {
    std::array<char, longest_message> bytes;
    iovec text{bytes.data(), bytes.size()};
    alignas(cmsghdr) std::array<char, CMSG_LEN(sizeof(int))> control{};
    msghdr header{.msg_iov = &text, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
    ssize_t count = recvmsg(descriptor(), &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    // An end that closes with messages unread resets the line once; what it sent is still there.
    if (count < 0 && errno == ECONNRESET) count = recvmsg(descriptor(), &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    closed_ = count == 0;
    if (count <= 0) return std::nullopt;
    int attached = -1;
    const cmsghdr* extra = CMSG_FIRSTHDR(&header);
    if (extra != nullptr && extra->cmsg_type == SCM_RIGHTS) std::memcpy(&attached, CMSG_DATA(extra), sizeof attached);
    const std::string_view message(bytes.data(), count);
    const std::size_t space = std::min(message.find(' '), message.size() - 1);
    return Message{std::string(message.substr(0, space)), std::string(message.substr(space + 1)), Descriptor(attached)};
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

void catch_stop_signals() {
    for (const int signal_number : {SIGINT, SIGTERM, SIGHUP}) {
        if (std::signal(signal_number, note_stop_signal) == SIG_IGN && signal_number == SIGHUP) {
            std::signal(SIGHUP, SIG_IGN);  // Started with nohup.
        }
    }
}

bool stop_requested() {
    return stop_flag;
}

}  // namespace fieldloom::core
