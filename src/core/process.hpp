#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "fieldloom/core/descriptor.hpp"

namespace fieldloom::core {

struct ChildSetup {
    std::vector<std::string> arguments;  ///< The first is the program, looked for on PATH.
    /// Pairs of one of our descriptors and its number in the child. Standard input is empty unless it is named.
    std::vector<std::pair<int, int>> descriptors;
};

/// A process that we started, in a process group of its own. The group is killed if it outlives this object.
class Child {
public:
    explicit Child(const ChildSetup& setup);
    ~Child();
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    pid_t id() const { return id_; }
    void signal(int signal_number) const;
    /// Once it has ended: its exit code, or minus the signal that ended it.
    std::optional<int> wait(std::chrono::milliseconds patience);

private:
    pid_t id_ = 0;
    std::optional<int> outcome_;
};

/// "exited with code 1" or "was ended by SIGSEGV".
std::string describe_outcome(int outcome);

/// A file in memory, to give a child its input or to take its output.
Descriptor memory_file(std::string_view contents = {});
std::string contents_of(const Descriptor& file);

/// One end of a line between two processes that carries whole messages. Nothing waits, and any thread may send.
class Channel {
public:
    static constexpr std::size_t longest_message = 16384;

    explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}
    static std::pair<Channel, Channel> open();
    /// Nothing unless a process listens for sequenced packets on that Unix socket.
    static std::optional<Channel> connect(const std::filesystem::path& socket_path);

    int descriptor() const { return socket_.get(); }
    /// A message is a word, a space and the rest. What is too long is cut short.
    void send(std::string_view word, std::string_view rest = {}) const;

    struct Message {
        std::string word;
        std::string rest;
        Descriptor attached;  ///< If the sender passed one along.
    };
    std::optional<Message> receive();
    /// Whether receive() has found the other end gone.
    bool closed() const { return closed_; }

private:
    Descriptor socket_;
    bool closed_ = false;
};

/// Tells a process from every other that has had or will have its id. Empty once it has ended.
std::string birth_of(pid_t process);

/// From now on SIGINT, SIGTERM and SIGHUP only set the flag that stop_requested() reads.
void catch_stop_signals();
bool stop_requested();

}  // namespace fieldloom::core
